package mad

import (
	"fmt"
	"testing"
)

// readsBack holds that whatever parse accepts is printed as text that means the same.
func readsBack[T comparable](t *testing.T, parse func(string) (T, error), text string) {
	t.Helper()
	value, err := parse(text)
	if err != nil {
		return
	}
	if again, err := parse(fmt.Sprint(value)); again != value || err != nil {
		t.Errorf("%q is %v, which reads back as %v, %v", text, value, again, err)
	}
}

func FuzzIdentifiers(f *testing.F) {
	for _, seed := range []string{"0x0002c90300000010", "0002:c903:0000:0010", "017", "49151", "fe80::2:c903:0:11", "::ffff:192.0.2.1", "::1.2.3.4", "0,1,13,", "0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsBack(t, ParseGUID, text)
		readsBack(t, ParseLID, text)
		readsBack(t, ParseGID, text)
		readsBack(t, ParsePath, text)
	})
}
