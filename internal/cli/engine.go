package cli

var engineFlags = flagGroup{"On YARN", declare(accepted, "Ladle runs no MapReduce job", "mapreduce-job-name NAME")}
