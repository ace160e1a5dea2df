package docs_test

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"testing"

	"reeve/integration/harness"
)

func TestRelativeLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	m := readManual(t)
	for _, link := range m.links {
		target, err := url.Parse(link.text)
		harness.Must(t, err)
		if target.IsAbs() {
			continue
		}
		file := link.page
		if target.Path != "" {
			file = path.Join(path.Dir(link.page), target.Path)
		}
		if _, err := os.Stat(source(t, file)); err != nil {
			t.Errorf("%s: there is no %s", link, file)
		} else if target.Fragment != "" && !m.sections[file+"#"+target.Fragment] {
			t.Errorf("%s: %s has no heading #%s", link, file, target.Fragment)
		}
	}
}

func TestTheReadmeLinksEveryPage(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(source(t, "docs/*.md"))
	harness.Must(t, err)
	for _, page := range pages {
		harness.Contains(t, readSource(t, "README.md"), "](docs/"+filepath.Base(page)+")")
	}
}
