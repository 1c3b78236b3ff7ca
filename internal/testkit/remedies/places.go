package remedies

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// A place is a call in the product that prints a command. Its fragments are the fixed text of the sentence before the command.
type place struct {
	position  string
	fragments []string
}

// says is false for a place with no fixed text, since no test could be shown to have run its command.
func (p place) says(leadIn string) bool {
	return len(p.fragments) > 0 && !slices.ContainsFunc(p.fragments, func(fragment string) bool { return !strings.Contains(leadIn, fragment) })
}

// printers are the functions that take a command, each with the index of the sentence among its arguments.
var printers = map[string]int{"offer": 1, "offerSwap": 2, "Suggest": 1, "RefuseWith": 2, "advice.Errorf": 1, "s.add": 1}

var formatVerb = regexp.MustCompile(`%(\[\d\])?[a-z]`)

func findPlaces(root string, but []string) (places []place, err error) {
	files := token.NewFileSet()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(but, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if declared, is := node.(*ast.FuncDecl); is {
				_, passesOn := printers[declared.Name.Name]
				return !passesOn && file.Name.Name != "advice"
			}
			if sentence := sentenceOf(node); sentence != nil {
				places = append(places, place{files.Position(node.Pos()).String(), fragmentsOf(sentence)})
			}
			return true
		})
		return nil
	})
	return places, err
}

// sentenceOf is nil unless node prints a command.
func sentenceOf(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.CallExpr:
		called := types.ExprString(node.Fun)
		for name, at := range printers {
			hasCommand := len(node.Args) > 2 || (name != "s.add" && len(node.Args) > at)
			if hasCommand && (called == name || strings.HasSuffix(called, "."+name)) {
				return node.Args[at]
			}
		}
	case *ast.CompositeLit:
		fields := map[string]ast.Expr{}
		for _, element := range node.Elts {
			if field, is := element.(*ast.KeyValueExpr); is {
				fields[types.ExprString(field.Key)] = field.Value
			}
		}
		if fields["Remedies"] != nil && node.Type != nil && strings.HasSuffix(types.ExprString(node.Type), "Error") {
			return fields["Message"]
		}
	}
	return nil
}

func fragmentsOf(sentence ast.Expr) (fragments []string) {
	ast.Inspect(sentence, func(node ast.Node) bool {
		if literal, is := node.(*ast.BasicLit); is && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // it has been parsed
			fragments = append(fragments, formatVerb.Split(text, -1)...)
		}
		return true
	})
	return sift.Only(fragments, func(fragment string) bool { return fragment != "" })
}
