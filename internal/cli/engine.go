package cli

import "ladle/ingest"

func (c *command) engine() (ingest.Engine, error) { return nil, nil }

var engineFlags = flagGroup{"On YARN", declare(accepted, "Ladle runs no MapReduce job", "mapreduce-job-name NAME")}
