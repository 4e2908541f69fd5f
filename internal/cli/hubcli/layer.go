package hubcli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/layers"
)

func signCommand(env cli.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "sign FOLDER",
		Short: "Print a digest that is the same for identical trees",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			signature, err := layers.Sign(args[0])
			if err == nil {
				fmt.Fprintln(env.Stdout, signature.Digest())
			}
			return err
		}),
	}
}

func captureCommand(env cli.Env) *cobra.Command {
	var base, out string
	cmd := &cobra.Command{
		Use:   "capture FOLDER --out LAYER",
		Short: "Write how a folder differs from a base, and print that layer's digest",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(_ context.Context, args []string) (err error) {
			folder, _ := filepath.Abs(args[0])
			file, _ := filepath.Abs(out)
			if inside, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(inside) {
				return cli.Usagef("--out must be outside the folder, or the layer would hold itself")
			}
			var before layers.Signature
			if base != "" {
				before, err = layers.Sign(base)
				if err != nil {
					return err
				}
			}
			var digest string
			err = atomicfile.Write(out, func(w io.Writer) error {
				digest, _, err = layers.Capture(w, args[0], before)
				return err
			})
			if err == nil {
				fmt.Fprintln(env.Stdout, digest)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&base, "base", "", "the folder as it was (default: an empty one)")
	cmd.Flags().StringVar(&out, "out", "", "the layer's file")
	cli.Require(cmd, "out")
	return cmd
}

func applyCommand(env cli.Env) *cobra.Command {
	var digest string
	cmd := &cobra.Command{
		Use:   "apply LAYER FOLDER --digest DIGEST",
		Short: "Apply a layer to a copy of its base, and print the folder's new signature",
		Args:  cobra.ExactArgs(2),
		RunE: cli.Action(func(_ context.Context, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			signature, err := layers.Apply(file, digest, args[1])
			if err == nil {
				fmt.Fprintln(env.Stdout, signature.Digest())
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&digest, "digest", "", "what capture printed")
	cli.Require(cmd, "digest")
	return cmd
}
