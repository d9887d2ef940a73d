package pingpong

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ibkit/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed returns the path of an ibkit, and that of a companion beside it which is a shell script.
func installed(t *testing.T, script string) (ibkit, companion string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	ibkit, companion = filepath.Join(dir, "ibkit"), filepath.Join(dir, Companion)
	must(t, os.WriteFile(ibkit, nil, 0o755))
	must(t, os.WriteFile(companion, []byte("#!/bin/sh\n"+script), 0o755))
	return ibkit, companion
}

func TestTheCompanionIsBesideTheRealProgram(t *testing.T) {
	ibkit, companion := installed(t, "")
	_, decoy := installed(t, "")
	link := filepath.Join(filepath.Dir(decoy), "ibv_rc_pingpong")
	must(t, os.Symlink(ibkit, link))
	if got, err := FindCompanion(link); got != companion {
		t.Errorf("got %q, %v", got, err)
	}
	t.Setenv("PATH", filepath.Dir(decoy))
	must(t, os.Remove(companion))
	if got, err := FindCompanion(link); !errors.Is(err, fault.NotFound) || !strings.Contains(err.Error(), companion) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStrangersCompanionIsRefused(t *testing.T) {
	const stranger = 4321
	changes := map[string]func(path string) error{
		"open to all":     func(path string) error { return os.Chmod(path, 0o757) },
		"open to a group": func(path string) error { return os.Chmod(path, 0o775) },
	}
	if os.Geteuid() == 0 {
		changes["another's file"] = func(path string) error { return os.Chown(path, stranger, stranger) }
		changes["another's link to root's file"] = func(path string) error {
			return errors.Join(os.Rename(path, path+".real"), os.Symlink(path+".real", path), os.Lchown(path, stranger, stranger))
		}
	}
	for name, change := range changes {
		ibkit, companion := installed(t, "")
		must(t, change(companion))
		if _, err := FindCompanion(ibkit); !errors.Is(err, fault.Refused) {
			t.Errorf("%s: %v", name, err)
		}
		if info, _ := os.Lstat(companion); info.Mode().IsRegular() {
			must(t, change(ibkit))
			if _, err := FindCompanion(ibkit); err != nil {
				t.Errorf("%s, as is ibkit: %v", name, err)
			}
		}
	}
}

func TestACompanionThatFails(t *testing.T) {
	greet := "printf '" + greeting() + "' >&3; read options; "
	for script, want := range map[string]string{
		"echo 'ibkit-verbs 0.0.1, protocol 1' >&3; read options": "of another version (0.0.1, protocol 1)",
		"exit 0":              "did not answer as ibkit's companion",
		greet + "kill -9 $$":  "ended without a result (signal: killed)",
		greet + "echo [1 >&3": "ended without a result",
		greet + `echo '{"Result":{},"Final":true,"Failure":{"Kind":"timeout","Message":"100% lost","Advice":"wait"}}' >&3`: "100% lost",
	} {
		_, companion := installed(t, script)
		err := Run(context.Background(), companion, Defaults(RC), Observer{}, io.Discard).Err
		if err == nil || !strings.Contains(err.Error(), want) || fault.AdviceOf(err) == "" {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestTheCompanionEndsQuietlyAfterIbkit(t *testing.T) {
	reports, out, err := os.Pipe()
	must(t, err)
	defer out.Close()
	must(t, Serve(t.Context(), strings.NewReader("{}"), out, func(ctx context.Context, _ Options, _ Observer) (Result, error) {
		must(t, reports.Close())
		<-ctx.Done()
		return Result{}, ctx.Err()
	}))
}
