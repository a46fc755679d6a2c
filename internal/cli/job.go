package cli

// A savedRun is what a run knows of the saved job that it belongs to.
type savedRun struct{}

func jobTool() tool {
	return tool{name: "job", refusal: "this version of Ladle has no saved jobs; keep the arguments in an --options-file"}
}
