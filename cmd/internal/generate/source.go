package generate

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
)

// source has the types of each package of the repository, by import path. Reflection cannot see their comments.
type source map[string]declarations

// declarations has the types of one package, by name.
type declarations map[string]*declaration

// declaration is what the source says about one type.
type declaration struct {
	doc    string
	fields map[string]string // the comment of each field of a struct
	values []string          // the constants of a string type
}

// readSource reads every Go file under root, except tests.
func readSource(root string) (source, error) {
	s := source{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."), entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		return s.read(filepath.Join(root, name), path.Join("ibkit", path.Dir(name)))
	})
	return s, err
}

func (s source) read(name, importPath string) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	if s[importPath] == nil {
		s[importPath] = declarations{}
	}
	for node := range ast.Preorder(file) {
		if group, ok := node.(*ast.GenDecl); ok {
			s[importPath].add(group)
		}
	}
	return nil
}

// declarationOf returns an empty declaration for a type that has no name, or is not from this module.
func (s source) declarationOf(t reflect.Type) *declaration {
	return cmp.Or(s[t.PkgPath()][nameOf(t)], new(declaration))
}

// nameOf returns the name of a type without its type arguments.
func nameOf(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

func (ds declarations) named(name string) *declaration {
	if ds[name] == nil {
		ds[name] = &declaration{fields: map[string]string{}}
	}
	return ds[name]
}

func (ds declarations) add(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			d := ds.named(spec.Name.Name)
			d.doc = spec.Doc.Text()
			if !group.Lparen.IsValid() {
				d.doc = group.Doc.Text()
			}
			switch underlying := spec.Type.(type) {
			case *ast.StructType:
				d.addFields(underlying)
			case *ast.Ident: // it has the fields of another type
				d.fields = ds.named(underlying.Name).fields
			}
		case *ast.ValueSpec:
			if typeName, ok := spec.Type.(*ast.Ident); ok && group.Tok == token.CONST {
				ds.named(typeName.Name).addValues(spec.Values)
			}
		}
	}
}

func (d *declaration) addFields(object *ast.StructType) {
	for _, field := range object.Fields.List {
		for _, name := range field.Names {
			d.fields[name.Name] = field.Doc.Text() + field.Comment.Text()
		}
	}
}

func (d *declaration) addValues(values []ast.Expr) {
	for _, value := range values {
		if literal, ok := value.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // the parser has accepted it
			d.values = append(d.values, text)
		}
	}
}
