// Command fit makes the mouse plugin's shipped weights from a folder of recordings.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/tacit-auth/tacit/plugins/mouse/hinbarji"
	"github.com/tacit-auth/tacit/plugins/mouse/matcher"
)

func main() {
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func fitPaper(people []person) *hinbarji.Model {
	var values []hinbarji.Values
	for _, p := range people {
		values = append(values, hinbarji.MeasureAll(p.all())...)
	}
	m := &hinbarji.Model{Binning: hinbarji.EqualFrequency(values)}
	m.Negatives = m.Binning.Binned(nil, values...)
	return m
}

func run(data string) error {
	people, err := readPeople(filepath.Join(data, "sapimouse", "train"))
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var own, paper []example
	for fold := range folds {
		kept, heldOut := split(people, fold)
		m, h := fitBackground(kept, rng), fitPaper(kept)
		for i, owner := range heldOut {
			p, q := m.Enrol(owner[0], nil), h.Enrol(owner[0], nil)
			for k, other := range heldOut {
				rows := m.Scale.Rows(other[1])
				a, b := make([]float64, p.Width()), make([]float64, q.Width())
				for n := range rows {
					p.AddRow(a, &rows[n])
					q.Add(b, &other[1][n])
					if n%8 == 4 {
						own, paper = append(own, example{i == k, p.Signals(a).Terms()}), append(paper, example{i == k, q.Terms(b)})
					}
				}
			}
		}
	}
	m, h := fitBackground(people, rng), fitPaper(people)
	m.Calibration = matcher.Calibration{Weights: [8]float64(logistic(own))}
	h.Shipped = [2]float64(logistic(paper))
	h.Cohort = h.Shipped
	fmt.Println(m.Calibration, h.Shipped)
	if err := os.WriteFile("models/mouse/hinbarji.bin", h.Pack(), 0o644); err != nil {
		return err
	}
	return os.WriteFile("models/mouse/matcher.bin", m.Pack(), 0o644)
}
