package hubcli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/layers"
)

func newLayerCommand(env cli.Env) *cobra.Command {
	return cli.Group("layer", "Sign a folder, and capture or apply what changed in it",
		newLayerSignCommand(env),
		newLayerCaptureCommand(env),
		newLayerApplyCommand(env),
	)
}

type layerSignCommand struct {
	env cli.Env
}

func newLayerSignCommand(env cli.Env) *cobra.Command {
	c := &layerSignCommand{env: env}
	return &cobra.Command{
		Use:   "sign FOLDER",
		Short: "Print a digest that is the same for identical trees",
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(c.run),
	}
}

func (c *layerSignCommand) run(_ context.Context, args []string) error {
	tree, err := layers.Scan(args[0])
	if err != nil {
		return err
	}
	fmt.Fprintln(c.env.Stdout, tree.Digest())
	return nil
}

type layerCaptureCommand struct {
	env     cli.Env
	baseDir string
	outFile string
}

func newLayerCaptureCommand(env cli.Env) *cobra.Command {
	c := &layerCaptureCommand{env: env}
	cmd := &cobra.Command{
		Use:   "capture FOLDER --out LAYER",
		Short: "Write how a folder differs from a base, and print that layer's digest",
		Args:  cobra.ExactArgs(1),
		RunE:  cli.Action(c.run),
	}
	cmd.Flags().StringVar(&c.baseDir, "base", "", "the folder as it was (default: an empty one)")
	cmd.Flags().StringVar(&c.outFile, "out", "", "the layer's file")
	cli.Require(cmd, "out")
	return cmd
}

func (c *layerCaptureCommand) run(_ context.Context, args []string) error {
	dir := args[0]
	if isInside(c.outFile, dir) {
		return cli.Usagef("--out must be outside the folder, or the layer would hold itself")
	}
	var base layers.Tree
	if c.baseDir != "" {
		var err error
		base, err = layers.Scan(c.baseDir)
		if err != nil {
			return err
		}
	}

	digest, _, err := layers.CaptureToFile(c.outFile, dir, base)
	if err != nil {
		return err
	}
	fmt.Fprintln(c.env.Stdout, digest)
	return nil
}

// isInside reports whether a path is below a folder, going by their names alone.
func isInside(path, dir string) bool {
	// Abs fails only if there is no current folder, and opening a relative path then reports that.
	absolutePath, _ := filepath.Abs(path)
	absoluteDir, _ := filepath.Abs(dir)
	relative, err := filepath.Rel(absoluteDir, absolutePath)
	return err == nil && filepath.IsLocal(relative)
}

type layerApplyCommand struct {
	env    cli.Env
	digest string
}

func newLayerApplyCommand(env cli.Env) *cobra.Command {
	c := &layerApplyCommand{env: env}
	cmd := &cobra.Command{
		Use:   "apply LAYER FOLDER --digest DIGEST",
		Short: "Apply a layer to a copy of its base, and print the folder's new signature",
		Args:  cobra.ExactArgs(2),
		RunE:  cli.Action(c.run),
	}
	cmd.Flags().StringVar(&c.digest, "digest", "", "what capture printed")
	cli.Require(cmd, "digest")
	return cmd
}

func (c *layerApplyCommand) run(_ context.Context, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()

	tree, err := layers.Apply(file, c.digest, args[1])
	if err != nil {
		return err
	}
	fmt.Fprintln(c.env.Stdout, tree.Digest())
	return nil
}
