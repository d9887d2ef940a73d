package verbs

import (
	"sync"

	"ibkit/internal/fault"
)

// Recording is a Source that repeats stored answers.
type Recording struct {
	LinkList          []Link               `json:"links,omitempty"`
	RepliesByDevice   map[string]Replies   `json:"uverbs,omitempty"`
	ResourcesByDevice map[string]Resources `json:"resources,omitempty"`
}

// Links implements Source.
func (r Recording) Links() ([]Link, error) {
	if r.LinkList == nil {
		return nil, fault.New(fault.NotCaptured, "the answers of RDMA netlink were not recorded")
	}
	return r.LinkList, nil
}

// Uverbs implements Source.
func (r Recording) Uverbs(device string) (Replies, error) {
	return recorded(r.RepliesByDevice, device, "uverbs answers")
}

// Resources implements Source.
func (r Recording) Resources(device string) (Resources, error) {
	return recorded(r.ResourcesByDevice, device, "resources")
}

func recorded[T any](answers map[string]T, device, what string) (T, error) {
	answer, ok := answers[device]
	if !ok {
		return answer, fault.New(fault.NotCaptured, "the %s of %s were not recorded", what, device)
	}
	return answer, nil
}

// Record returns a Source that asks live and stores in r each answer that is not a failure.
func (r *Recording) Record(live Source) Source { return &recorder{live: live, into: r} }

type recorder struct {
	live Source
	mu   sync.Mutex
	into *Recording
}

func (r *recorder) Links() ([]Link, error) {
	links, err := r.live.Links()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.into.LinkList = links
	}
	return links, err
}

func (r *recorder) Uverbs(device string) (Replies, error) {
	return record(r, &r.into.RepliesByDevice, device, r.live.Uverbs)
}

func (r *recorder) Resources(device string) (Resources, error) {
	return record(r, &r.into.ResourcesByDevice, device, r.live.Resources)
}

func record[T any](r *recorder, answers *map[string]T, device string, ask func(string) (T, error)) (T, error) {
	answer, err := ask(device)
	if err != nil {
		return answer, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if *answers == nil {
		*answers = map[string]T{}
	}
	(*answers)[device] = answer
	return answer, nil
}
