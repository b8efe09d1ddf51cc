package main

import (
	"encoding/json"
	"fmt"
	"io"
)

const outcomeUnknown = "OUTCOME_UNKNOWN"

type answer struct {
	Outcome  string // As cairn_code_name gives it.
	GotValue uint64
	GotTxid  uint64
}

// A call is one line of a history, as ../history.c writes it.
type call struct {
	Client     int
	Start, End int64 // Nanoseconds, on one clock.
	Room       int
	Kind       string
	Key, To    int
	Value      uint64
	IfTxid     uint64
	answer
}

func (c call) String() string {
	arguments := fmt.Sprint(c.Key)
	switch c.Kind {
	case "create", "set":
		arguments += fmt.Sprintf(", %d", c.Value)
	case "rename":
		arguments += fmt.Sprintf(", %d", c.To)
	case "swap":
		arguments += fmt.Sprintf(", %d, if at txid %d", c.Value, c.IfTxid)
	}
	text := fmt.Sprintf("%s(%s): %s", c.Kind, arguments, c.Outcome)
	if c.GotValue != 0 {
		text += fmt.Sprintf(" %d", c.GotValue)
	}
	if c.GotTxid != 0 {
		text += fmt.Sprintf(" at txid %d", c.GotTxid)
	}
	return text
}

// A call that Cairn says had no effect stays out of the check, so any effect is one from nowhere.
func (c call) wasTurnedAway() bool {
	return c.Outcome == "UNAVAILABLE" || c.Outcome == "NO_SPACE"
}

type history struct {
	rooms                        [][]call
	checked, unknown, turnedAway int
}

func (h *history) add(c call) {
	if c.wasTurnedAway() {
		h.turnedAway++
		return
	}
	for len(h.rooms) <= c.Room {
		h.rooms = append(h.rooms, nil)
	}
	h.rooms[c.Room] = append(h.rooms[c.Room], c)
	h.checked++
	if c.Outcome == outcomeUnknown {
		h.unknown++
	}
}

func readHistory(lines io.Reader) (*history, error) {
	var h history
	decoder := json.NewDecoder(lines)
	decoder.DisallowUnknownFields()
	for {
		var c call
		if err := decoder.Decode(&c); err == io.EOF {
			return &h, nil
		} else if err != nil {
			return nil, fmt.Errorf("the history is malformed: %w", err)
		}
		h.add(c)
	}
}
