<configuration>
  <property><name>hive.metastore.uris</name><value>thrift://metastore:9083</value></property>
  <property><name>fs.defaultFS</name><value>file:///</value></property>
</configuration>
