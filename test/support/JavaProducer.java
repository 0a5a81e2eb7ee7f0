import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Drives Apache's producer from standard input, a command a line:
 *
 * <pre>
 * open NAME SETTING=VALUE...
 * send NAME TOPIC KEY VALUE    the key in hex, or - for none; its time is 1 s after 1970
 * oversize NAME TOPIC          sends a record that the broker refuses
 * begin | commit | abort | flush NAME
 * sleep MILLISECONDS
 * </pre>
 */
public class JavaProducer {
  public static void main(String[] arguments) throws Exception {
    var producers = new HashMap<String, KafkaProducer<byte[], byte[]>>();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      var producer = producers.get(words[1]);
      switch (words[0]) {
        case "open" -> producers.put(words[1], open(arguments[0], words));
        case "send" -> {
          byte[] key = words[3].equals("-") ? null : HexFormat.of().parseHex(words[3]);
          var record = new ProducerRecord<>(words[2], null, 1000L, key, words[4].getBytes(StandardCharsets.UTF_8));
          producer.send(record, (metadata, error) -> {
            if (error == null) return;
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
          });
        }
        case "oversize" -> oversize(producer, words[2]);
        case "begin" -> producer.beginTransaction();
        case "commit" -> producer.commitTransaction();
        case "abort" -> producer.abortTransaction();
        case "flush" -> producer.flush();
        case "sleep" -> Thread.sleep(Long.parseLong(words[1]));
        default -> throw new IllegalArgumentException(line);
      }
    }
    producers.values().forEach(KafkaProducer::close);
  }

  private static KafkaProducer<byte[], byte[]> open(String broker, String[] words) {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", broker, "max.request.size", "4000000"));
    for (int at = 2; at < words.length; at++) settings.put(words[at].split("=")[0], words[at].split("=")[1]);
    var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    if (settings.containsKey("transactional.id")) producer.initTransactions();
    return producer;
  }

  private static void oversize(KafkaProducer<byte[], byte[]> producer, String topic) throws InterruptedException {
    byte[] noise = new byte[2_000_000];
    new java.util.Random(1).nextBytes(noise);
    try {
      producer.send(new ProducerRecord<>(topic, noise)).get();
    } catch (ExecutionException refused) {
      return;
    }
    throw new IllegalStateException("The broker took an oversized record.");
  }
}
