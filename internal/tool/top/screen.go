package top

import (
	"context"
	"slices"
	"unicode"

	"github.com/gdamore/tcell/v2"
)

// Screen is the view on a terminal.
type Screen struct {
	terminal tcell.Screen
	title    string

	place
	history []place // what Esc goes back to

	frame, held *Frame // held is the latest, while paused
	links       []*Link
	nameWidths  [2]int
	paused      bool
	typing      bool // keys go to the filter
}

// place is a view and the position in it.
type place struct {
	View
	cursor, scroll int
	follow         *portID // the link that the cursor stays with; nil until it has left the top
}

// OpenScreen takes over the terminal, until Close.
func OpenScreen(title string) (*Screen, error) {
	terminal, err := tcell.NewScreen()
	if err == nil {
		err = terminal.Init()
	}
	if err != nil {
		return nil, err
	}
	return &Screen{terminal: terminal, title: title}, nil
}

// Close gives the terminal back as it was.
func (s *Screen) Close() { s.terminal.Fini() }

// Run shows first and then each of frames, until the user quits, the terminal goes away or ctx ends. The last
// frame stays if frames is closed.
func (s *Screen) Run(ctx context.Context, view View, first *Frame, frames <-chan *Frame) {
	events, quit := make(chan tcell.Event, 64), make(chan struct{})
	defer close(quit)
	go s.terminal.ChannelEvents(events, quit)
	s.start(view, first)
	for {
		if len(events) == 0 {
			s.draw()
		}
		select {
		case <-ctx.Done():
			return
		case frame, ok := <-frames:
			if !ok {
				frames = nil
			} else {
				s.show(frame)
			}
		case event := <-events:
			if !s.handle(event) {
				return
			}
		}
	}
}

func (s *Screen) start(view View, first *Frame) {
	s.View = view
	if view.Switch != nil {
		s.history = []place{{View: View{Order: view.Order}}}
	}
	s.show(first)
}

func (s *Screen) show(frame *Frame) {
	s.held = frame
	if !s.paused {
		s.frame = frame
		s.choose()
	}
}

// choose applies the view to the frame.
func (s *Screen) choose() {
	s.links = s.Select(s.frame)
	if s.follow != nil {
		if i := slices.IndexFunc(s.links, func(l *Link) bool { return l.A.id() == *s.follow }); i >= 0 {
			s.cursor = i
		}
	}
	s.cursor = max(min(s.cursor, len(s.links)-1), 0)
	s.nameWidths = nameWidths(s.links)
}

// rechoose starts again from the top, after the view has changed.
func (s *Screen) rechoose() {
	s.cursor, s.follow = 0, nil
	s.choose()
}

// handle reports whether to go on.
func (s *Screen) handle(event tcell.Event) bool {
	switch event := event.(type) {
	case nil, *tcell.EventError:
		return false
	case *tcell.EventResize:
		s.terminal.Sync()
	case *tcell.EventKey:
		if event.Key() == tcell.KeyCtrlC {
			return false
		}
		if !s.typing || !s.edit(event) {
			return s.press(event)
		}
	}
	return true
}

// edit reports whether the key was one for the filter.
func (s *Screen) edit(key *tcell.EventKey) bool {
	const maxFilter = 200
	switch letters := []rune(s.Filter); key.Key() {
	case tcell.KeyEnter:
		s.typing = false
		return true
	case tcell.KeyEscape:
		s.typing, s.Filter = false, ""
	case tcell.KeyCtrlU:
		s.Filter = ""
	case tcell.KeyBackspace, tcell.KeyBackspace2:
		s.Filter = string(letters[:max(len(letters)-1, 0)])
	case tcell.KeyRune:
		if len(letters) < maxFilter && unicode.IsPrint(key.Rune()) {
			s.Filter += string(key.Rune())
		}
	default:
		return false
	}
	s.rechoose()
	return true
}

func (s *Screen) press(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyUp:
		s.move(-1)
	case tcell.KeyDown:
		s.move(1)
	case tcell.KeyPgUp:
		s.move(-s.pageRows())
	case tcell.KeyPgDn:
		s.move(s.pageRows())
	case tcell.KeyHome:
		s.move(-len(s.links))
	case tcell.KeyEnd:
		s.move(len(s.links))
	case tcell.KeyEnter, tcell.KeyRight:
		s.open()
	case tcell.KeyEscape, tcell.KeyLeft, tcell.KeyBackspace, tcell.KeyBackspace2:
		s.back()
	case tcell.KeyCtrlL:
		s.terminal.Sync()
	case tcell.KeyRune:
		return s.letter(key.Rune())
	}
	return true
}

func (s *Screen) letter(r rune) bool {
	switch r {
	case 'q':
		return false
	case 'j':
		s.move(1)
	case 'k':
		s.move(-1)
	case '/':
		s.typing = true
	case ' ':
		s.paused = !s.paused
		s.show(s.held)
	case 'r':
		s.Reverse = !s.Reverse
		s.rechoose()
	}
	for _, order := range orders {
		if r == rune(order[0]) {
			s.Order, s.Reverse = order, false
			s.rechoose()
		}
	}
	return true
}

func (s *Screen) move(by int) {
	s.cursor, s.follow = max(min(s.cursor+by, len(s.links)-1), 0), nil
	if s.cursor > 0 {
		s.follow = new(s.links[s.cursor].A.id())
	}
}

// open shows the switch of the selected link: the near one, or from within a switch the far one.
func (s *Screen) open() {
	if len(s.links) == 0 {
		return
	}
	end := &s.links[s.cursor].A
	if s.Switch != nil {
		end = s.links[s.cursor].B
	}
	if end != nil && end.Switch {
		s.history = append(s.history, s.place)
		s.place = place{View: View{Order: ByName, Switch: end}, follow: new(end.id())}
		s.choose()
	}
}

func (s *Screen) back() {
	switch last := len(s.history) - 1; {
	case s.Filter != "":
		s.Filter = ""
	case last >= 0:
		s.place, s.history = s.history[last], s.history[:last]
	}
	s.choose()
}
