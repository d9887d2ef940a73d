package cables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ibkit/umad/mad"
)

// portForms are the ways in which plans write a port.
var portForms = sync.OnceValue(func() (forms struct{ number, cage, twin, blade, chip, adapter *regexp.Regexp }) {
	forms.number = regexp.MustCompile(`(?i)^(?:port|p)?[ _#-]*(\d+)(?:[.,]0+)?$`)
	forms.cage = regexp.MustCompile(`(?i)^(?:port|p|ib)? *0*([1-9]\d{0,2})/0*([1-9]\d{0,2})((?:/[1-8]){0,2})$`)
	forms.twin = regexp.MustCompile(`(?i)^sw([1-9]\d{0,2})p([12])$`)
	forms.blade = regexp.MustCompile(`(?i)^blade *0*(\d{1,2})[ _]*port *(\d)/(\d+)$`)
	forms.chip = regexp.MustCompile(`(?i)^([LS]\d+/U\d+)/P?(\d+)$`)
	const adapter = `mlx\d_\w+|hca[ _-]?\d+|(?:ib[a-z]*|hfi1_|qib|mthca|u)\d[a-z\d]*`
	forms.adapter = regexp.MustCompile(`(?i)^(` + adapter + `)(?:[/: ]+(?:port|p)? *(\d+))?$`)
	return forms
})

// endCells is what a row says of one end.
type endCells struct{ name, guid, port, adapter string }

func isBlank(cell string) bool {
	return strings.Trim(cell, "-` ") == "" || strings.EqualFold(cell, "n/a")
}

func saysSpare(cell string) bool {
	const longest = len("not connected")
	marks := []string{"spare", "unused", "not used", "empty", "free", "reserved", "none", "nc", "n/c", "not connected"}
	return len(cell) <= longest && slices.Contains(marks, strings.ToLower(cell))
}

// isFormulaError reports whether a cell holds what a spreadsheet shows for a formula that failed.
func isFormulaError(cell string) bool {
	return slices.Contains([]string{"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}, cell)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (c endCells) all() []string { return []string{c.name, c.guid, c.port, c.adapter} }

// isEmpty reports whether nothing is plugged in at this end.
func (c endCells) isEmpty() bool {
	if saysSpare(c.name) && isBlank(c.guid) { // its port may have been filled in beforehand
		return true
	}
	return !slices.ContainsFunc(c.all(), func(cell string) bool { return !isBlank(cell) && !saysSpare(cell) })
}

func (c endCells) parse() (End, error) {
	end, err := c.node()
	if err != nil {
		return end, err
	}
	if !isBlank(c.adapter) {
		// A column of adapters may hold their models, or their slots. The host then stands for all of its adapters.
		known := end.setAdapter(c.adapter)
		if isBlank(c.port) && (known || isDigits(c.adapter)) {
			return end, nil
		}
		if c.port == "" {
			c.port = c.adapter
		}
	}
	return end, end.setPort(c.port)
}

func (c endCells) node() (End, error) {
	id, valid := parseGUID(c.guid)
	hasGUID := !isBlank(c.guid)
	if hasGUID && !valid {
		return End{}, fmt.Errorf("%.40q is not a GUID like 0x0002c90300000010", c.guid)
	}
	if id, nameIsGUID := parseGUID(c.name); nameIsGUID && !hasGUID {
		return End{GUID: id}, nil
	}
	switch {
	case hasGUID:
	case isBlank(c.name), saysSpare(c.name):
		return End{}, errors.New("an end of the cable has neither a name nor a GUID (a merged cell is saved only in its first row)")
	case isFormulaError(c.name):
		return End{}, fmt.Errorf("%s is not the name of a node, but the result of a formula that failed", c.name)
	}
	return End{Name: c.name, GUID: id}, nil
}

// parseGUID takes hex only, so that a number which a spreadsheet has rounded is refused.
func parseGUID(text string) (mad.GUID, bool) {
	if len(text) == 16 && !strings.ContainsAny(text, "xX") {
		text = "0x" + text
	}
	if !strings.ContainsAny(text, "xX:") {
		return 0, false
	}
	guid, err := mad.ParseGUID(text)
	return guid, err == nil && guid != 0
}

func (e *End) setPort(text string) error {
	if e.setNumber(text) || e.setSwitchPort(text) || e.setAdapter(text) {
		return nil
	}
	return fmt.Errorf("%.40q is not a port such as 17, 17/2 or mlx5_0 (a spreadsheet may have turned a cage label into a date)", text)
}

func (e *End) setNumber(digits string) bool {
	number, err := strconv.ParseUint(digits, 10, 8)
	if err != nil || number == 0 {
		return false
	}
	e.Port = mad.PortNum(number)
	return true
}

func (e *End) setSwitchPort(text string) bool {
	forms := portForms()
	if m := forms.number.FindStringSubmatch(text); m != nil && text[0] != '-' {
		return e.setNumber(m[1])
	}
	if m := forms.cage.FindStringSubmatch(text); m != nil {
		e.Cage = m[1] + "/" + m[2] + m[3]
		return true
	}
	if m := forms.twin.FindStringSubmatch(text); m != nil {
		e.Cage = m[1] + "/" + m[2]
		return true
	}
	if m := forms.blade.FindStringSubmatch(text); m != nil {
		e.addToName(fmt.Sprintf("/L%02s/U%s", m[1], m[2]))
		return e.setNumber(m[3])
	}
	if m := forms.chip.FindStringSubmatch(text); m != nil {
		e.addToName("/" + m[1])
		return e.setNumber(m[2])
	}
	return false
}

// setAdapter reads "mlx5_3", "HCA-1/2", or as UFM writes it, the adapter's whole description.
func (e *End) setAdapter(text string) bool {
	if host, _, found := strings.Cut(text, " "); found && strings.EqualFold(host, e.Name) {
		e.Name = text
		return true
	}
	m := portForms().adapter.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	adapter := m[1]
	if number, isNumbered := strings.CutPrefix(strings.ToLower(adapter), "hca"); isNumbered {
		adapter = "HCA-" + strings.TrimLeft(number, " _-")
	}
	if !e.hasOtherNameFor(adapter) {
		e.addToName(" " + adapter)
	}
	return m[2] == "" || e.setNumber(m[2])
}

// hasOtherNameFor reports whether the name ends with an adapter that is named in another way, as "n1 HCA-1" does for mlx5_0.
func (e *End) hasOtherNameFor(adapter string) bool {
	_, own, _ := strings.Cut(e.Name, " ")
	return portForms().adapter.MatchString(own) && !strings.EqualFold(own[:1], adapter[:1])
}

// addToName narrows a host or a director down to one of its nodes, unless the name does that already.
func (e *End) addToName(part string) {
	if e.Name != "" && !strings.HasSuffix(strings.ToLower(e.Name), strings.ToLower(part)) {
		e.Name += part
	}
}
