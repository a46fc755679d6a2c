package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
)

func completionTool() tool {
	return tool{
		name: "completion", summary: "Print shell completions, or the man page", operand: "bash|zsh|fish|man", run: (*command).completion,
		groups: []flagGroup{outputFlags}, examples: []string{"bash > /etc/bash_completion.d/ladle"},
	}
}

func (c *command) completion(context.Context) error {
	printer, ok := map[string]func(io.Writer){"bash": printBash, "zsh": printZsh, "fish": printFish, "man": printManPage}[c.operand]
	if !ok {
		return fmt.Errorf("completion takes bash, zsh, fish or man, not %q", c.operand)
	}
	printer(c.console.out)
	return nil
}

// printCases prints a shell function that spells the words which may follow the tool $1, or the tools if that is empty.
func printCases(w io.Writer) {
	var names []string
	fmt.Fprint(w, "_ladle_words() {\n  case $1 in\n")
	for _, t := range offeredTools() {
		words := []string{"--options-file"}
		for _, f := range honouredOf(t.flags()) {
			words = append(words, dashed(f.name))
		}
		names = append(names, t.name)
		fmt.Fprintf(w, "    %s) echo %s ;;\n", t.name, strings.Join(words, " "))
	}
	fmt.Fprintf(w, "    '') echo %s ;;\n  esac\n}\n", strings.Join(names, " "))
}

func printBash(w io.Writer) {
	printCases(w)
	fmt.Fprint(w, `_ladle() {
  local word=${COMP_WORDS[COMP_CWORD]} tool=
  ((COMP_CWORD > 1)) && tool=${COMP_WORDS[1]}
  [[ -z $tool || $word == -* ]] && COMPREPLY=($(compgen -W "$(_ladle_words "$tool")" -- "$word"))
}
complete -o default -F _ladle ladle
`)
}

func printZsh(w io.Writer) {
	fmt.Fprintln(w, "#compdef ladle")
	printCases(w)
	fmt.Fprint(w, `if ((CURRENT == 2)); then
  compadd -- $(_ladle_words '')
elif [[ $PREFIX == -* ]]; then
  compadd -- $(_ladle_words $words[2])
else
  _files
fi
`)
}

func printFish(w io.Writer) {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	for _, t := range offeredTools() {
		fmt.Fprintf(w, "complete -c ladle -f -n __fish_use_subcommand -a %s -d '%s'\n", t.name, quote(t.summary))
		for _, f := range honouredOf(t.flags()) {
			style := map[bool]string{true: "-l", false: "-o"}[strings.HasPrefix(dashed(f.name), "--")]
			if f.value != "" {
				style = "-r " + style
			}
			fmt.Fprintf(w, "complete -c ladle -n '__fish_seen_subcommand_from %s' %s %s -d '%s'\n", t.name, style, f.name, quote(f.help))
		}
	}
}

// printManPage describes each group of flags once, under the first tool that has it.
func printManPage(w io.Writer) {
	roff := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`).Replace
	fmt.Fprintf(w, ".TH LADLE 1\n.SH NAME\nladle \\- %s\n.SH SYNOPSIS\n.B ladle\nTOOL [FLAGS] [\\-\\-options\\-file FILE]\n.SH TOOLS\n", roff(purpose))
	firstWith := map[*flag]string{}
	for _, t := range offeredTools() {
		fmt.Fprintf(w, ".SS %s\n%s.\n", roff(strings.TrimSpace(t.name+" "+t.operand)), roff(t.summary))
		for _, example := range t.examples {
			fmt.Fprintf(w, ".PP\n.nf\nladle %s %s\n.fi\n", roff(t.name), roff(strings.ReplaceAll(example, "\n", "\n  ")))
		}
		for _, g := range t.groups {
			if first, shared := firstWith[&g.flags[0]]; shared {
				fmt.Fprintf(w, ".PP\n\\fI%s:\\fP as for %s.\n", roff(g.title), roff(first))
			} else if flags := honouredOf(g.flags); len(flags) > 0 {
				firstWith[&g.flags[0]] = t.name
				fmt.Fprintf(w, ".PP\n\\fI%s:\\fP\n", roff(g.title))
				for _, f := range flags {
					fmt.Fprintf(w, ".TP\n\\fB%s\\fP\n\\&%s\n", roff(f.usage()), roff(f.help))
				}
			}
		}
	}
	fmt.Fprint(w, ".SH EXIT STATUS\n0 on success, and 1 on any failure.\n")
}
