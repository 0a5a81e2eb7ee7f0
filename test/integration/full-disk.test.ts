import { expect, test } from "vitest";
import { CLI, project } from "../support/cli.ts";

test("a full disk gets one clear sentence and leaves no partial output", async () => {
  const job = project({ "in.csv": `n\n${"1234567\n".repeat(100_000)}` });
  // The small file system lives in a mount namespace of its own, and goes with it.
  const script =
    'mkdir small; mount -t tmpfs -o size=64k tmpfs small; "$0" "$1" convert in.csv small/out.csv -q; echo $?; ls -A small';
  const { stdout, stderr } = await job.start("unshare", ["--mount", "sh", "-c", script, process.execPath, CLI]).ended;
  expect(stderr).toMatch(/^error\[disk-full\] .*out\.csv.*the disk is full.*\n$/);
  expect(stdout).toBe("1\n");
});
