apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
tlsCertFile: /run/pki/kubelet.crt
tlsPrivateKeyFile: /run/pki/kubelet.key
authentication:
  x509: {clientCAFile: /run/pki/ca.crt}
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
# Never write a setting of the whole machine.
protectKernelDefaults: true
# There is no cluster DNS. An address keeps the kubelet from warning about it for each pod.
clusterDNS: [127.0.0.1]
resolvConf: ""
# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
