package commands

import (
	"io"

	"ibkit/cmd/internal/app"
	"ibkit/fabric"
	"ibkit/internal/check"
	"ibkit/internal/check/report"
	"ibkit/internal/fault"
	"ibkit/internal/guard/replace"
)

// checkViews holds the options of check that narrow its report, or give it another form.
type checkViews struct {
	hosts  []string
	static bool
	page   string
	job    *check.Job
}

func (v *checkViews) options() []app.Option {
	return []app.Option{
		{
			Name: "hosts", Arg: "LIST", Set: addHosts(&v.hosts),
			Help: "show only the findings on the paths between these hosts, such as 'gpu[001-064]'; those on the most paths come first",
		},
		{
			Name: "static-routes", Set: app.Flag(&v.static),
			Help: "with --hosts, assume that adaptive routing is off, and follow only the routes in the forwarding tables",
		},
		{Name: "html", Arg: "FILE", Set: v.setPage, Help: "also write a page with the findings and a picture of the fabric"},
	}
}

func (v *checkViews) setPage(path string) error {
	v.page = path
	if path == "" || path == "-" {
		return fault.New(fault.BadInput, "the page needs a file, since the report goes to standard output")
	}
	return replace.Check(path, replace.Page)
}

// findJob comes straight after discovery, so that a wrong name does not cost the other sweeps.
func (v *checkViews) findJob(env *app.Env, f *fabric.Fabric) (err error) {
	if v.hosts == nil {
		return nil
	}
	v.job, err = check.FindJob(f, env.Names(), v.hosts)
	if err != nil {
		return app.ExitWith(checkUsage, err)
	}
	return nil
}

// print is printCheck, after the page if one is wanted. A page that cannot be written does not cost the report.
func (v *checkViews) print(env *app.Env, r *report.Report, seen *check.Observations, options check.Options) error {
	warnOfSilences(env, r.UnmatchedSilences)
	failure := v.writePage(env, r, seen, options)
	if verdict := printCheck(env, r, r.Verdict); failure == nil {
		return verdict
	}
	return app.ExitWith(checkUsage, failure)
}

func (v *checkViews) writePage(env *app.Env, r *report.Report, seen *check.Observations, options check.Options) error {
	if v.page == "" {
		return nil
	}
	return env.WriteFile(v.page, func(w io.Writer) error {
		check.WritePage(w, r, seen, options)
		return nil
	})
}
