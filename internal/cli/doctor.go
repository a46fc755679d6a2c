package cli

func doctorTool() tool {
	return tool{name: "doctor", refusal: "this version of Ladle has no doctor; try --dry-run"}
}
