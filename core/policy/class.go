package policy

import (
	"slices"
	"strings"
	"time"
)

// Level is how sure Tacit is of the person.
type Level string

// The levels. Each above Basic needs Basic too, but not the one before it.
const (
	// Basic is the first factor alone.
	Basic Level = "basic"
	// Confirmed adds a behaviour match or another fallback factor.
	Confirmed Level = "confirmed"
	// Strong adds a passkey with user verification, in this browser.
	Strong Level = "strong"
)

// Levels are in rising order.
var Levels = []Level{Basic, Confirmed, Strong}

// Class is an authentication context class: a level, reached recently enough.
type Class struct {
	Name  string
	Level Level
	// Values are its acr value, and then aliases.
	Values   []string
	Lifetime time.Duration
}

// Classes begin with the three that are named after the levels.
type Classes []Class

// DefaultClasses returns those three.
func DefaultClasses() Classes {
	var classes Classes
	for i, lifetime := range []time.Duration{12 * time.Hour, 15 * time.Minute, 15 * time.Minute} {
		name := string(Levels[i])
		classes = append(classes, Class{Name: name, Level: Levels[i], Values: []string{"urn:tacit:acr:" + name}, Lifetime: lifetime})
	}
	return classes
}

// WithValue finds the class that a client asks for.
func (c Classes) WithValue(value string) (Class, bool) {
	return c.find(func(class Class) bool { return slices.Contains(class.Values, value) })
}

// Named finds the class that a configuration names, by its name or a value.
func (c Classes) Named(name string) (Class, bool) {
	if class, ok := c.find(func(class Class) bool { return strings.EqualFold(class.Name, name) }); ok {
		return class, true
	}
	return c.WithValue(name)
}

func (c Classes) find(fits func(Class) bool) (Class, bool) {
	if i := slices.IndexFunc(c, fits); i >= 0 {
		return c[i], true
	}
	return Class{}, false
}

// Rank orders levels.
func (l Level) Rank() int { return slices.Index(Levels, l) }
