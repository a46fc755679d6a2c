package cli

func exportTool() tool { return tool{name: "export", refusal: "this version of Ladle only imports"} }
