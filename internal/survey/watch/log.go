package watch

// Log is where a monitor tells its operator what happens.
type Log interface {
	Notef(layout string, args ...any)
	Warn(err error)
}

// AllAnswer says that the Trouble of a round is over. A silent port may have lost its link instead of coming back.
const AllAnswer = "every port that still has a link answers"

// Failure keeps the log of a repeated step short: it tells only when a failure starts, changes or ends.
type Failure struct{ last string }

// Report takes the step's latest result, and the words that say that it works again.
func (f *Failure) Report(log Log, err error, recovered string) {
	switch {
	case err == nil && f.last != "":
		f.last = ""
		log.Notef("%s", recovered)
	case err != nil && err.Error() != f.last:
		f.last = err.Error()
		log.Warn(err)
	}
}
