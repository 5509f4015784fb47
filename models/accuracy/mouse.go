package main

func init() {
	var runs []run
	for _, protocol := range []string{"mouse-15s", "mouse-60s"} {
		runs = append(runs, run{protocol: protocol, challenge: true})
	}
	paper := run{protocol: "desk-300", variant: "the paper's method", settings: map[string]any{"method": "hinbarji"}}
	sections["mouse"] = section{
		plugin: "mouse", title: "Mouse", intro: "[The mouse plugin](mouse.md) has the method.",
		parts: []part{
			{title: "The default method", runs: runs, tables: []table{errorRates, outcomes}, det: "mouse-det.svg", spread: "mouse-scores.svg"},
			{title: "Challenges as they are lived", runs: runs, tables: []table{challenges}},
			{title: "Published figures", runs: []run{paper}, tables: []table{errorRates}, published: []published{
				{"`desk-300`", "EER 5.3%", "Hinbarji et al. 2015", "Private data"},
			}},
		},
	}
}
