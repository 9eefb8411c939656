#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm, which it starts and stops:  sudo slurm_cluster.sh COMMAND...
# Needs Debian's slurm-wlm, munge and iproute2.
set -euo pipefail

# The daemons listen on every address, so they get a network with only loopback. They also get their own /etc/slurm,
# since the executor drops SLURM_CONF, and their own process tree, so that nothing outlives the command.
if [[ ${INSIDE_TEST_CLUSTER:-} != yes ]]; then
    INSIDE_TEST_CLUSTER=yes exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo wants an address besides 127.0.0.1
mount -t tmpfs -o mode=755 none /etc/slurm
state=/etc/slurm/state
mkdir -p "$state"/{munge,spool}

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge/socket
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=$(free --mebi | awk '/^Mem:/ {print $2 - 100}')
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

trap 'kill $(cat "$state"/*.pid)' EXIT
mungekey --create --keyfile="$state/munge/key"
munged --key-file="$state/munge/key" --socket="$state/munge/socket" --pid-file="$state/munged.pid" \
    --log-file="$state/munge/log" --seed-file="$state/munge/seed"
slurmctld
slurmd -N localhost
for _ in $(seq 30); do
    [[ $(sinfo --noheader --format=%T) == idle ]] && break
    sleep 1
done
"$@"
