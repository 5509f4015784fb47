package evaluation

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/tacit-auth/tacit/core/fusion"
)

// Series is one named curve of a DET plot.
type Series struct {
	Name   string
	Scores Scores
}

// shade is a colour on a light page and its counterpart on a dark one.
type shade struct{ light, dark uint32 }

func (s shade) colour() color.NRGBA {
	return color.NRGBA{R: uint8(s.light >> 16 & 0xff), G: uint8(s.light >> 8 & 0xff), B: uint8(s.light & 0xff), A: 0xff}
}

var (
	ink     = shade{0x39424e, 0xc5ccd6}
	faint   = shade{0xdfe3e8, 0x333b46}
	muted   = shade{0x8a94a1, 0x7d8896}
	palette = []shade{
		{0x1f6fb5, 0x6db3f2}, {0xc2571a, 0xf2a065}, {0x1d8a66, 0x5fd0a8},
		{0x9c4f96, 0xd99bd4}, {0x8a7400, 0xd9c455}, {0x5a6472, 0xa9b3c1},
	}
	dashed = []vg.Length{4, 3}
)

func newPlot(x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = x, y
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Padding, axis.Label.Padding = muted.colour(), muted.colour(), 0, 6
		axis.Label.TextStyle.Color, axis.Label.TextStyle.Font = ink.colour(), face
		axis.Tick.Label.Color, axis.Tick.Label.Font = ink.colour(), face
	}
	// Names follow their samples, so that a reader's wider font cannot run into them.
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs, p.Legend.Padding = true, true, 140, -6, 4
	p.Legend.TextStyle.Color, p.Legend.TextStyle.Font = ink.colour(), face
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = faint.colour(), faint.colour()
	p.Add(grid)
	return p
}

func line(points plotter.XYs, s shade, width vg.Length, dashes []vg.Length) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: s.colour(), Width: width, Dashes: dashes}}
}

// DETPlot draws false rejects against false accepts, on normal-deviate scales,
// as an SVG for light and dark pages. A series without both labels is left out.
func DETPlot(series ...Series) ([]byte, error) {
	p := newPlot("Impostors accepted (%)", "Owners rejected (%)")
	low, high := deviate(0.001), deviate(0.8)
	p.Add(line(plotter.XYs{{X: low, Y: low}, {X: high, Y: high}}, muted, 0.7, dashed))
	for i, s := range series {
		if curve := s.Scores.Curve(); curve != nil {
			l := line(deviates(curve), palette[i%len(palette)], 1.8, nil)
			p.Add(l)
			p.Legend.Add(fmt.Sprintf("%s, EER %.1f%%", s.Name, 100*eer(curve)), l)
		}
	}
	var marks plot.ConstantTicks
	for _, percent := range []float64{0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80} {
		marks = append(marks, plot.Tick{Value: deviate(percent / 100), Label: number(percent)})
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = low, high, marks
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = low, high, marks
	return svg(p, "Detection error trade-off")
}

func deviate(rate float64) float64 { return distuv.UnitNormal.Quantile(min(max(rate, 1e-6), 1-1e-6)) }

// deviates puts a curve on the DET plot's scales. A tie is a straight line in
// rates, which bends on these scales, so each stretch is followed in steps.
func deviates(curve []Point) plotter.XYs {
	const steps, pixel = 16, 0.005
	points := plotter.XYs{{X: deviate(1), Y: deviate(0)}}
	for i, to := range curve[1:] {
		from, step := curve[i], 1.0
		if from.FalseAccept != to.FalseAccept && from.FalseReject != to.FalseReject {
			step /= steps
		}
		for way := step; way <= 1; way += step {
			next := plotter.XY{
				X: deviate(from.FalseAccept + way*(to.FalseAccept-from.FalseAccept)),
				Y: deviate(from.FalseReject + way*(to.FalseReject-from.FalseReject)),
			}
			if last := points[len(points)-1]; math.Hypot(next.X-last.X, next.Y-last.Y) > pixel {
				points = append(points, next)
			}
		}
	}
	return points
}

// ticks marks every step from low to high.
func ticks(low, high, step float64) (marks plot.ConstantTicks) {
	for at := low; at <= high; at += step {
		marks = append(marks, plot.Tick{Value: at, Label: number(at)})
	}
	return marks
}

// ScorePlot draws how each label's scores are spread, with the default policy's
// thresholds, as an SVG for light and dark pages.
func ScorePlot(scores Scores) ([]byte, error) {
	const bins = 41 // odd, so that the rows without evidence are in the middle of one
	reach := fusion.Default.Cap()
	for _, score := range slices.Concat(scores.Genuine, scores.Impostor) {
		reach = max(reach, math.Abs(score))
	}
	width := 2 * reach / (bins - 1)
	p := newPlot("Score (natural-log likelihood ratio)", "Share of the group's rows (%)")
	top := 1.0
	for i, group := range [][]float64{scores.Genuine, scores.Impostor} {
		if len(group) == 0 {
			continue
		}
		steps := make(plotter.XYs, bins+1)
		for b := range steps {
			steps[b].X = (float64(b)-0.5)*width - reach
		}
		for _, score := range group {
			step := &steps[int(math.Round((score+reach)/width))]
			step.Y += 100 / float64(len(group))
			top = max(top, step.Y)
		}
		l := line(steps, palette[i], 1.4, nil)
		fill := palette[i].colour()
		fill.A = 0x38
		l.StepStyle, l.FillColor = plotter.PostStep, fill
		p.Add(l)
		p.Legend.Add([]string{"owners", "impostors"}[i], l)
	}
	for _, at := range []float64{fusion.Default.MismatchAt(), fusion.Default.MatchAt()} {
		p.Add(line(plotter.XYs{{X: at}, {X: at, Y: 1.05 * top}}, ink, 0.8, dashed))
	}
	step := math.Floor(reach / 4)
	p.X.Min, p.X.Max, p.X.Tick.Marker = -reach-width, reach+width, ticks(-4*step, 4*step, step)
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, 1.2*top, ticks(0, 1.1*top, 5*math.Ceil(top/25))
	return svg(p, "Scores of owners and impostors")
}

var (
	svgStart = regexp.MustCompile(`(?s)^.*?<svg [^>]*?(viewBox="[^"]*")[^>]*>`)
	svgPaint = regexp.MustCompile(`(fill|stroke):#([0-9A-Fa-f]{6})`)
)

// svg renders a plot to stand in a page or in a file of its own. Its colours
// become variables, which a dark page overrides.
func svg(p *plot.Plot, title string) ([]byte, error) {
	canvas := vgsvg.New(360, 310)
	p.Draw(draw.Crop(draw.New(canvas), 4, -6, 4, -6))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return nil, err
	}
	var dark strings.Builder
	for _, s := range append([]shade{ink, faint, muted}, palette...) {
		fmt.Fprintf(&dark, "--c%06X:#%06X;", s.light, s.dark)
	}
	start := `<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" $1><title>` + html.EscapeString(title) + `</title>` +
		`<style>.plot text{font-family:"Liberation Sans",Arial,sans-serif!important}` +
		`@media (prefers-color-scheme:dark){.plot{` + dark.String() + `}}</style>`
	painted := svgPaint.ReplaceAll(out.Bytes(), []byte("$1:var(--c$2,#$2)"))
	return svgStart.ReplaceAll(painted, []byte(start)), nil
}
