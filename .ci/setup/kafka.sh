# Apache's Kafka broker. The tests start it on loopback, and only for as long as they need it.
command -v mvn >/dev/null || apt_install maven
# They also compile a small program around Apache's own producer.
command -v javac >/dev/null || apt_install default-jdk-headless
once kafka mvn --batch-mode --quiet --file .ci/kafka-pom.xml dependency:copy-dependencies -DoutputDirectory="$TOOLS/kafka"
export KAFKA_JARS="$TOOLS/kafka"
