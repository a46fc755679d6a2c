package cli

var validateFlags = flagGroup{"Validation", declare(refused, "This version has no validation; an import fails unless every chunk arrives whole",
	"validate", "validator CLASS", "validation-threshold CLASS", "validation-failurehandler CLASS")}

func verifyTool() tool {
	return tool{name: "verify", refusal: "this version of Ladle has no validation"}
}
