package agent

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"sync"
)

// maxLookups bounds the threads that a hung directory service can hold.
const maxLookups = 64

type account struct {
	name string
	// uid is empty for an account that does not exist.
	uid    string
	groups []string
}

// accounts looks accounts up, and counts the open requests of each.
type accounts struct {
	lookUp  func(name string) (account, error)
	lookups chan struct{}
	limit   int

	mu       sync.Mutex
	requests map[string]int
}

func newAccounts(lookUp func(string) (account, error), limit int) *accounts {
	return &accounts{lookUp: lookUp, lookups: make(chan struct{}, maxLookups), limit: limit, requests: map[string]int{}}
}

// count counts a request against an account until release is called.
func (a *accounts) count(found account) (release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.requests[found.name] == a.limit {
		return nil, fmt.Errorf("this account has %d requests open already\nhint: close its idle prompts", a.limit)
	}
	a.requests[found.name]++
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.requests[found.name]--; a.requests[found.name] == 0 {
			delete(a.requests, found.name)
		}
	}, nil
}

// find gives up when ctx ends. The C library's lookup cannot be cancelled, so it
// is left to finish alone.
func (a *accounts) find(ctx context.Context, name string) (account, error) {
	select {
	case a.lookups <- struct{}{}:
	case <-ctx.Done():
		return account{}, ctx.Err()
	}
	var found account
	done := make(chan error, 1)
	go func() {
		defer func() { <-a.lookups }()
		var err error
		found, err = a.lookUp(name)
		done <- err
	}()
	select {
	case err := <-done:
		return found, err
	case <-ctx.Done():
		return account{}, ctx.Err()
	}
}

// lookUp returns an account under the system's own spelling of its name, since a
// directory that ignores case would let "ALICE" past a rule for "alice". An
// unknown account has no groups, and a group with no name goes by its number.
func lookUp(name string) (account, error) {
	entry, err := user.Lookup(name)
	if errors.As(err, new(user.UnknownUserError)) {
		return account{name: name}, nil
	} else if err != nil {
		return account{}, err
	}
	ids, err := entry.GroupIds()
	if err != nil {
		return account{}, err
	}
	found := account{name: entry.Username, uid: entry.Uid}
	for _, id := range ids {
		group, err := user.LookupGroupId(id)
		if errors.As(err, new(user.UnknownGroupIdError)) {
			group = &user.Group{Name: id}
		} else if err != nil {
			return account{}, err
		}
		found.groups = append(found.groups, group.Name)
	}
	return found, nil
}
