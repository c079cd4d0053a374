#!/bin/sh
# Runs a one-node Slurm from the unpacked tree $1, with its state in the current folder, until its input ends.
# It needs a network namespace of its own, and SLURM_CONF, PATH and LD_LIBRARY_PATH as the clients have them.
set -eu
tree=$1 here=$PWD host=$(hostname -s)
trap 'kill 0' EXIT
ip addr add 127.0.0.2/8 dev lo
mkdir state spool

cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$here/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
PluginDir=$(echo "$tree"/usr/lib/*/slurm-wlm)
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$here/state
SlurmdSpoolDir=$here/spool
SlurmctldPidFile=$here/slurmctld.pid
SlurmdPidFile=$here/slurmd.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 State=IDLE
PartitionName=lab Nodes=ALL State=UP
END
cat >stepd <<END
#!/bin/sh
LD_LIBRARY_PATH=$LD_LIBRARY_PATH exec $tree/usr/sbin/slurmstepd-wlm "\$@"
END
chmod +x stepd

"$tree/usr/sbin/mungekey" --keyfile munge.key
"$tree/usr/sbin/munged" --foreground --force --key-file munge.key --socket "$here/munge.socket" --pid-file munge.pid \
  --seed-file munge.seed >munge.log 2>&1 &
until [ -S munge.socket ]; do sleep 0.05; done
"$tree/usr/sbin/slurmctld-wlm" -D >slurmctld.log 2>&1 &
"$tree/usr/sbin/slurmd-wlm" -D -d "$here/stepd" >slurmd.log 2>&1 &
cat >/dev/null
