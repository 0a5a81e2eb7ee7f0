# Apache's Kafka broker. The tests start it on loopback, and only for as long as they need it.
command -v mvn >/dev/null || apt_install maven
once kafka mvn --batch-mode --quiet --file .ci/kafka-pom.xml dependency:copy-dependencies -DoutputDirectory="$TOOLS/kafka"
export KAFKA_JARS="$TOOLS/kafka"
