package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/tacit-auth/tacit/plugins/swipe/matcher"
	"github.com/tacit-auth/tacit/plugins/swipe/network"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// backgroundOfKind is how many swipes of each kind stand for everyone else.
const backgroundOfKind = 384

// calibrate writes a model to the folder out. Its curves come from each fold's
// network, on the people whom that network never saw.
func calibrate(runtime, work, out string, dataSets []string) error {
	if err := network.LoadRuntime(runtime); err != nil {
		return err
	}
	onnx, final, err := open(filepath.Join(work, "swipeformer.onnx"))
	if err != nil {
		return err
	}
	sittings, err := readSittings(dataSets, final.Motion)
	if err != nil {
		return err
	}
	trials := make([][]trial, len(matcher.Backends))
	known := sittings
	for fold := range folds {
		foldONNX, net, err := open(filepath.Join(work, fmt.Sprintf("fold%d.onnx", fold)))
		if fold > 0 && errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "fit: scoring the people of fold %d\n", fold)
		seen := slices.DeleteFunc(slices.Clone(sittings), func(s sitting) bool { return s.fold() == fold })
		unseen := slices.DeleteFunc(slices.Clone(sittings), func(s sitting) bool { return s.fold() != fold })
		if slices.Equal(foldONNX, onnx) {
			known = seen
		}
		others, err := background(net, seen)
		if err != nil {
			return err
		}
		embedded, err := embed(net, unseen)
		if err != nil {
			return err
		}
		for i, backend := range matcher.Backends {
			trials[i] = append(trials[i], play(matcher.New(backend, net.Config, others), embedded)...)
		}
	}

	var calibration matcher.Calibration
	if calibration.Background, err = background(final, known); err != nil {
		return err
	}
	for i, backend := range matcher.Backends {
		curve, err := fitCurve(trials[i])
		if err != nil {
			return fmt.Errorf("calibrating %s: %w", backend, err)
		}
		calibration.Curves = append(calibration.Curves, curve)
		report(backend, &curve, trials[i], dataSets)
	}
	return write(out, map[string][]byte{"swipeformer.onnx": onnx, "calibration.bin": calibration.Pack(onnx)})
}

func open(path string) ([]byte, *network.Network, error) {
	onnx, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	net, err := network.Open(onnx)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return onnx, net, nil
}

//nolint:gosec // a model is no secret, and the plugin may run as another user
func write(folder string, files map[string][]byte) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// background takes swipes from the sittings in turn, so that each has the same say.
func background(net *network.Network, sittings []sitting) (matcher.Embeddings, error) {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // a fixed seed makes the same model every time
	var embeddings matcher.Embeddings
	for kind := range stroke.Kind(stroke.Kinds) {
		var own [][]stroke.Stroke
		for _, i := range random.Perm(len(sittings)) {
			swipes := slices.DeleteFunc(slices.Clone(sittings[i].swipes), func(s stroke.Stroke) bool { return s.Kind() != kind })
			random.Shuffle(len(swipes), func(a, b int) { swipes[a], swipes[b] = swipes[b], swipes[a] })
			own = append(own, swipes)
		}
		var chosen []stroke.Stroke
		for turn := range backgroundOfKind {
			for _, swipes := range own {
				if turn < len(swipes) && len(chosen) < backgroundOfKind {
					chosen = append(chosen, swipes[turn])
				}
			}
		}
		var err error
		if embeddings[kind], err = net.Embed(context.Background(), chosen); err != nil {
			return embeddings, err
		}
	}
	return embeddings, nil
}
