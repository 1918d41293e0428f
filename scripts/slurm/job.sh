# shellcheck shell=bash
# Prepares a running job: its modules, the programs, and what srun and the ranks inherit.

# shellcheck source=slurm/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if ((${#modules[@]})); then
  command -v module > /dev/null || die "$site_file names modules, but there is no 'module' command"
  module load "${modules[@]}" || die "cannot load the modules ${modules[*]}"
fi
# These options are set only now, because `module` does not work under them.
set -eo pipefail

if [[ -n $rubato_bin ]]; then
  [[ -x $rubato_bin/rubato ]] || die "there is no rubato in $rubato_bin, which $site_file names"
elif [[ $slurm_dir == */share/rubato/slurm ]]; then
  rubato_bin=${slurm_dir%/share/rubato/slurm}/bin
else
  rubato_bin=${RUBATO_BUILD_DIR:-${slurm_dir%/*/*}/build}/bin
fi
PATH=$rubato_bin:$PATH
command -v rubato > /dev/null ||
  die "there is no rubato in $rubato_bin or on PATH; build it, or set rubato_bin in $site_file"

# These are variables and not flags, so that they also reach the srun that rubato-study calls.
if [[ -n $mpi ]]; then export SLURM_MPI_TYPE=$mpi; fi
export SLURM_EXPORT_ENV=ALL
# Since Slurm 22.05, srun may not inherit this from sbatch.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
export RUBATO_THREADS=${RUBATO_THREADS:-$SRUN_CPUS_PER_TASK}
# All ranks exit with the same code, which would be hidden if Slurm killed the slower ones. If one
# rank dies alone, the others get half a minute.
export SLURM_KILL_BAD_EXIT=0 SLURM_WAIT=${SLURM_WAIT:-30}

# The plain job number of an array's last task means the whole array, so use the task's own ID.
job_id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}

# Prints one field of `scontrol show job`. A job or file name may look like a field. The job's name
# is skipped, as it comes before UserId, and file names come after the fields that we need.
job_field() {
  local text
  text=$(scontrol show job "$job_id")
  text=${text#*JobName="${SLURM_JOB_NAME-}"}
  text=${text#*UserId=}
  text=${text#* "$1"=}
  echo "${text%%[[:space:]]*}"
}

# A job that asked for GPUs fails without them, instead of running on CPUs.
use_gpus() {
  export RUBATO_BACKEND=${RUBATO_BACKEND:-cuda}
  local gpus=${SLURM_GPUS_PER_NODE##*:} ranks=$SLURM_NTASKS_PER_NODE
  if [[ $RUBATO_BACKEND == cuda && -n $gpus && -n $ranks && $gpus != "$ranks" ]]; then
    die "each GPU needs one rank, but --gpus-per-node is $gpus and --ntasks-per-node is $ranks"
  fi
  ask_for_gpu_clock
}

# The job's own --gpu-freq, which srun inherits through this variable, overrides the site file.
ask_for_gpu_clock() {
  local clock=${SLURM_GPU_FREQ:-$gpu_freq} value='([1-9][0-9]*|low|medium|high|highm1)'
  [[ -n $clock ]] || return 0
  [[ -n $SLURM_GPU_FREQ || $clock =~ ^$value(,memory=$value)?$ ]] ||
    die "gpu_freq in $site_file is '$clock', and not a clock in MHz such as 1305"
  # Without a memory clock, Slurm sets no clock at all unless its GpuFreqDef supplies one.
  [[ $clock == *memory=* ]] || clock+=,memory=high
  if [[ $SLURM_GPUS_PER_NODE != 0 ]]; then export SLURM_GPU_FREQ=$clock; fi
}

# The command is `solve`, unless the arguments begin with another.
run_rubato() {
  [[ $1 =~ ^(solve|factor|eig|svd|info)$ ]] || set -- solve "$@"
  srun rubato "$@"
}
