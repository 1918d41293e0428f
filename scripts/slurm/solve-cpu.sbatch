#!/usr/bin/env bash
# Usage: sbatch [OPTION...] solve-cpu.sbatch [ARGUMENT...]
#
# Runs `rubato solve ARGUMENT...` on CPUs, with a thread for each of a rank's cores.
#SBATCH --job-name=rubato-cpu
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=1
#SBATCH --threads-per-core=1
#SBATCH --time=30
#SBATCH --output=%x-%j.out

# Slurm runs a copy of this file, but remembers where the original is.
original=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=//p')
original=$(cd "$SLURM_SUBMIT_DIR" && realpath -m "${original%%.sbatch*}.sbatch")
# shellcheck source=slurm/job.sh
source "${RUBATO_SLURM_DIR:-${original%/*}}/job.sh" || exit 2

export RUBATO_BACKEND=cpu
(($#)) || set -- gen:random:3000
run_rubato "$@"
