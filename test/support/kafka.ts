import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Admin } from "@platformatic/kafka";
import { packagePath } from "../../host/src/support/paths.ts";
import { freePort } from "./ports.ts";

export const PASSWORD = "a s3cret";

/** A new broker on loopback, from the jars in KAFKA_JARS. `secure` is a second port, with TLS and SASL. */
export async function startKafka() {
  if (!process.env.KAFKA_JARS) throw new Error("Set KAFKA_JARS to the broker's jars, as .ci/setup/kafka.sh does.");
  const cwd = mkdtempSync(join(tmpdir(), "sluiceway-kafka-"));
  const run = (program: string, args: string) => promisify(execFile)(program, args.split(" "), { cwd });
  const [plain, secure, controller] = [await freePort(), await freePort(), await freePort()].map(
    (port) => `127.0.0.1:${port}`,
  );
  await run(
    "openssl",
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem",
  );
  writeFileSync(join(cwd, "store.pem"), ["key.pem", "ca.pem"].map((name) => readFileSync(join(cwd, name))).join(""));
  writeFileSync(
    join(cwd, "broker.properties"),
    `process.roles=broker,controller
    node.id=1
    controller.quorum.voters=1@${controller}
    controller.listener.names=CONTROLLER
    listeners=PLAINTEXT://${plain},SASL_SSL://${secure},CONTROLLER://${controller}
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
    ssl.keystore.type=PEM
    ssl.keystore.location=store.pem
    sasl.enabled.mechanisms=SCRAM-SHA-512
    listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
    log.dirs=data
    log.retention.ms=-1
    auto.create.topics.enable=false
    offsets.topic.replication.factor=1
    offsets.topic.num.partitions=1
    transaction.state.log.replication.factor=1
    transaction.state.log.min.isr=1
    transaction.state.log.num.partitions=1
    broker.session.timeout.ms=3000
    broker.heartbeat.interval.ms=500
    group.initial.rebalance.delay.ms=0
    group.min.session.timeout.ms=1000`,
  );
  const java = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", join(process.env.KAFKA_JARS, "*")];
  const format = ["format", "-t", "c2x1aWNld2F5LXRlc3RzLg", "-c", "broker.properties"];
  const user = ["--add-scram", `SCRAM-SHA-512=[name=tester,password="${PASSWORD}"]`];
  await promisify(execFile)("java", [...java, "kafka.tools.StorageTool", ...format, ...user], { cwd });
  const launch = () =>
    spawn("java", [...java, "kafka.Kafka", "broker.properties"], { cwd, stdio: ["ignore", "ignore", "inherit"] });
  let broker = launch();
  const kill = async () => broker.kill("SIGKILL") && once(broker, "exit");
  await promisify(execFile)("javac", [...java.slice(-2), "-d", cwd, packagePath("test/support/JavaProducer.java")]);
  const client = { clientId: "test", bootstrapBrokers: [plain], retries: 300, retryDelay: 200 };
  const admin = new Admin(client);
  return {
    plain,
    secure,
    ca: join(cwd, "ca.pem"),
    client,
    admin,
    /** Has Apache's own producer carry out the lines of a script, which JavaProducer.java describes. */
    async produce(script: string[]) {
      const classes = `${java.at(-1)}${delimiter}${cwd}`;
      const running = promisify(execFile)("java", [...java.slice(0, -1), classes, "JavaProducer", plain]);
      running.child.stdin?.end(script.join("\n"));
      await running;
    },
    async crashAndRestart() {
      await kill();
      broker = launch();
    },
    async topic(name: string, partitions = 1, settings: Record<string, string> = {}) {
      const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
      await admin.createTopics({ topics: [name], partitions, replicas: 1, configs });
      while (!(await admin.listTopics()).includes(name)) await sleep(50);
      return { brokers: plain, topic: name };
    },
    async stop() {
      await admin.close();
      await kill();
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
