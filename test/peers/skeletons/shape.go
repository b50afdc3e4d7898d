// Prints a digest of each Go file named on standard input, without its function bodies and comments.
package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
)

func main() {
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		file, err := parser.ParseFile(token.NewFileSet(), paths.Text(), nil, parser.SkipObjectResolution)
		if err != nil {
			fmt.Println("invalid")
			continue
		}
		hash := sha256.New()
		ast.Inspect(file, func(node ast.Node) bool {
			fmt.Fprintf(hash, "%T ", node)
			switch node := node.(type) {
			case *ast.Ident:
				fmt.Fprint(hash, node.Name)
			case *ast.BasicLit:
				fmt.Fprint(hash, node.Value)
			case *ast.BlockStmt:
				return false
			}
			return true
		})
		fmt.Printf("%x\n", hash.Sum(nil))
	}
}
