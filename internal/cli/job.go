package cli

func jobTool() tool {
	return tool{name: "job", refusal: "this version of Ladle has no saved jobs; keep the arguments in an --options-file"}
}
