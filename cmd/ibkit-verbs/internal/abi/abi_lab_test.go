//go:build lab

package abi

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const preamble = `#include <stddef.h>
#include <infiniband/verbs.h>
#define BEFORE(member) (offsetof(struct verbs_context, context) - offsetof(struct verbs_context, member))
#define HOLDS(claim) _Static_assert(claim, #claim);
HOLDS(offsetof(struct ibv_qp_init_attr, cap) == offsetof(struct ibv_qp_init_attr_ex, cap))
HOLDS(offsetof(struct ibv_qp_init_attr, qp_type) == offsetof(struct ibv_qp_init_attr_ex, qp_type))
`

var namesStruct = regexp.MustCompile(`^\w+ (is|starts) (struct \w+)`)

func exportData(pkg string) (io.ReadCloser, error) {
	path, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", pkg).Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(path)))
}

// claims returns, in C, what this package says about the header when it is built for an architecture.
func claims(t *testing.T, arch string) []string {
	target := build.Default
	target.GOOS, target.GOARCH = "linux", arch
	dir, err := target.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range dir.GoFiles {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	sizes := types.SizesFor("gc", arch)
	pkg, err := (&types.Config{Importer: importer.ForCompiler(positions, "gc", exportData), Sizes: sizes}).Check("abi", positions, files, nil)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, file := range files {
		for _, declaration := range file.Decls {
			group, is := declaration.(*ast.GenDecl)
			if !is {
				continue
			}
			for _, spec := range group.Specs {
				switch spec := spec.(type) {
				case *ast.ValueSpec:
					value := pkg.Scope().Lookup(spec.Names[0].Name).(*types.Const).Val()
					all = append(all, fmt.Sprintf("%s == %s", strings.TrimSpace(spec.Comment.Text()), value))
				case *ast.TypeSpec:
					if layout, is := pkg.Scope().Lookup(spec.Name.Name).Type().Underlying().(*types.Struct); is {
						all = append(all, structClaims(t, group.Doc.Text(), layout, sizes)...)
					}
				}
			}
		}
	}
	return all
}

func structClaims(t *testing.T, doc string, layout *types.Struct, sizes types.Sizes) []string {
	named := namesStruct.FindStringSubmatch(doc)
	if named == nil {
		t.Fatalf("no struct is named in %q", doc)
	}
	name, relation := named[2], map[string]string{"is": "==", "starts": ">="}[named[1]]
	all := []string{fmt.Sprintf("sizeof(%s) %s %d", name, relation, sizes.Sizeof(layout))}
	fields := slices.Collect(layout.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		if fields[i].Name() != "_" {
			member := reflect.StructTag(layout.Tag(i)).Get("c")
			all = append(all, fmt.Sprintf("offsetof(%s, %s) == %d", name, member, offset),
				fmt.Sprintf("sizeof(((%s *)0)->%s) == %d", name, member, sizes.Sizeof(fields[i].Type())))
		}
	}
	return all
}

// All three have the same sizes of integers, so the host's gcc can lay out the others from their C library's headers.
func TestLabLayoutsFitTheHeaders(t *testing.T) {
	for arch, flags := range map[string]string{
		"amd64":   "",
		"arm64":   "-nostdinc -isystem /usr/aarch64-linux-gnu/include",
		"ppc64le": "-nostdinc -isystem /usr/powerpc64le-linux-gnu/include -D__powerpc64__ -D_CALL_ELF=2 -D__LITTLE_ENDIAN__",
	} {
		all := claims(t, arch)
		if len(all) < 200 {
			t.Errorf("%s: only %d claims", arch, len(all))
		}
		gcc := exec.Command("bash", "-c", `. ../../../../lab/env.sh &&
			gcc -fsyntax-only -x c - -I "$LAB_REFERENCE/include" `+flags+` -idirafter "$(gcc -print-file-name=include)"`)
		gcc.Stdin = strings.NewReader(preamble + "HOLDS(" + strings.Join(all, ")\nHOLDS(") + ")\n")
		if out, err := gcc.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", arch, err, strings.Join(regexp.MustCompile(`.*error.*`).FindAllString(string(out), 30), "\n"))
		}
	}
}
