package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// pagesRoot is the top of the repository, from this package.
const pagesRoot = "../../.."

// markdownPages gives the path of each page that users or developers read.
func markdownPages(t *testing.T) []string {
	t.Helper()
	var pages []string
	for _, pattern := range []string{"*.md", "lab/*.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(pagesRoot, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		pages = append(pages, paths...)
	}
	return pages
}

// pageProse reads a page without its blocks of code, in which # and brackets mean something else.
func pageProse(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(text), "")
}

type pageLink struct {
	written string
	path    string
	anchor  string
}

// pageLinks gives the links from a page to files of the repository.
func pageLinks(t *testing.T, page string) []pageLink {
	t.Helper()
	var links []pageLink
	for _, match := range regexp.MustCompile(`\]\(([^):\s]+)\)`).FindAllStringSubmatch(pageProse(t, page), -1) {
		file, anchor, _ := strings.Cut(match[1], "#")
		link := pageLink{written: match[1], path: page, anchor: anchor}
		if file != "" {
			link.path = filepath.Join(filepath.Dir(page), file)
		}
		links = append(links, link)
	}
	return links
}

// pageAnchors gives the anchor of each heading, as GitHub makes it.
func pageAnchors(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(pageProse(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsToAPageAndItsHeading(t *testing.T) {
	for _, page := range markdownPages(t) {
		for _, link := range pageLinks(t, page) {
			if _, err := os.Stat(link.path); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link.written)
				continue
			}
			if link.anchor != "" && !slices.Contains(pageAnchors(t, link.path), link.anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link.written)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := filepath.Join(pagesRoot, "README.md")
	listed := map[string]bool{readme: true}
	for _, link := range pageLinks(t, readme) {
		listed[link.path] = true
	}
	for _, page := range markdownPages(t) {
		if !listed[page] {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
