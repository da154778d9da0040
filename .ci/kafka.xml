<!-- Apache Kafka's broker, as its makers publish it. `.ci/servers` has Maven fetch its class path. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>crosscam</groupId>
  <artifactId>test-broker</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.1.1</version>
    </dependency>
  </dependencies>
</project>
