#!/usr/bin/env bash
# Fetches pinned tools into an ignored folder, without root, and prints the folder to put on PATH.
set -euo pipefail

usage() {
  cat <<'END'
Usage: scripts/tools.sh [TOOL...]

Tools: etcd kube-apiserver kube-controller-manager kubectl (these four by default)
       kube-scheduler kubelet kube-proxy prometheus promtool opa shellcheck actionlint kind helm

  K8S_VERSION            Kubernetes version (default 1.34.3; 1.30.3 is the oldest tested)
  LOCKSTEP_TOOLS         where the tools go (default .tools in the repository)
  LOCKSTEP_TOOLS_SOURCE  conda or release (default conda if micromamba or conda is on PATH)
  LOCKSTEP_TOOLS_MIRROR  fetch https://HOST/PATH as $LOCKSTEP_TOOLS_MIRROR/HOST/PATH
END
}

die() {
  echo "tools.sh: $*" >&2
  exit 1
}

k8s=${K8S_VERSION:-1.34.3}
[[ $k8s =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || die "K8S_VERSION must look like 1.34.3, not '$k8s'"
[[ $(uname -s) == Linux ]] || die "only Linux is supported: Kubernetes publishes no API server for $(uname -s)"
machine=$(uname -m)
case $machine in
  x86_64) arch=amd64 ;;
  aarch64) arch=arm64 ;;
  *) die "no tools are published for $machine" ;;
esac

conda=$(command -v micromamba || command -v conda || true)
source=${LOCKSTEP_TOOLS_SOURCE:-${conda:+conda}}
source=${source:-release}
case $source in
  conda) [[ -n $conda ]] || die "LOCKSTEP_TOOLS_SOURCE is conda, but neither micromamba nor conda is on PATH" ;;
  release) ;;
  *) die "LOCKSTEP_TOOLS_SOURCE must be conda or release, not '$source'" ;;
esac

# Sets a tool's `from`, `package` (the conda-forge name), `version`, `url`, and either `sums` (a URL) or `sha256`.
describe() {
  local base
  from=$source sums='' sha256=''
  case $1 in
    kube-apiserver | kube-controller-manager | kube-scheduler | kubelet | kube-proxy | kubectl)
      case $1 in
        kubectl) package=kubernetes-client ;;
        kubelet | kube-proxy) package=kubernetes-node ;;
        *) package=kubernetes-server ;;
      esac
      version=$k8s
      url=https://dl.k8s.io/release/v$version/bin/linux/$arch/$1 sums=$url.sha256
      ;;
    etcd)
      package=etcd version=3.4.16 base=https://github.com/etcd-io/etcd/releases/download/v$version
      url=$base/etcd-v$version-linux-$arch.tar.gz sums=$base/SHA256SUMS
      ;;
    prometheus | promtool)
      package=prometheus version=2.34.0 base=https://github.com/prometheus/prometheus/releases/download/v$version
      url=$base/prometheus-$version.linux-$arch.tar.gz sums=$base/sha256sums.txt
      # conda-forge's package leaves promtool out.
      if [[ $1 == promtool && $from == conda ]]; then
        from=release
        if command -v apt-get >/dev/null; then from=apt version=apt; fi
      fi
      ;;
    opa)
      package=opa version=1.17.0
      url=https://github.com/open-policy-agent/opa/releases/download/v$version/opa_linux_${arch}_static sums=$url.sha256
      ;;
    actionlint)
      package=actionlint version=1.7.12 base=https://github.com/rhysd/actionlint/releases/download/v$version
      url=$base/actionlint_${version}_linux_$arch.tar.gz sums=$base/actionlint_${version}_checksums.txt
      ;;
    kind)
      package=kubernetes-kind version=0.31.0
      url=https://github.com/kubernetes-sigs/kind/releases/download/v$version/kind-linux-$arch sums=$url.sha256sum
      ;;
    helm)
      package=kubernetes-helm version=4.2.0
      url=https://get.helm.sh/helm-v$version-linux-$arch.tar.gz sums=$url.sha256sum
      ;;
    shellcheck)
      package=shellcheck version=0.11.0
      url=https://github.com/koalaman/shellcheck/releases/download/v$version/shellcheck-v$version.linux.$machine.tar.xz
      # This project publishes no checksum file.
      case $arch in
        amd64) sha256=8c3be12b05d5c177a04c29e3c78ce89ac86f1595681cab149b65b97c4e227198 ;;
        arm64) sha256=12b331c1d2db6b9eb13cfca64306b1b157a86eb69db83023e261eaa7e7c14588 ;;
      esac
      ;;
    *) die "unknown tool '$1'; see scripts/tools.sh --help" ;;
  esac
}

download() {
  local address=$1
  [[ -z ${LOCKSTEP_TOOLS_MIRROR:-} ]] || address=${LOCKSTEP_TOOLS_MIRROR%/}/${address#https://}
  curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --output "$2" "$address" ||
    die "cannot download $address"
}

from_release() {
  local tool=$1 prefix=$2 name=${url##*/} actual program
  command -v curl >/dev/null || die "curl is needed to download $tool"
  rm -rf "$work"
  mkdir -p "$work/unpacked" "$prefix/bin"
  download "$url" "$work/$name"
  if [[ -n $sums ]]; then
    download "$sums" "$work/sums"
    # Either one bare checksum, or a line of checksum and name for each file.
    sha256=$(awk -v name="$name" '{ file = $2; sub(/^.*[*\/]/, "", file) } NF == 1 || file == name { print $1; exit }' \
      "$work/sums")
    [[ -n $sha256 ]] || die "$sums has no checksum for $name"
  fi
  actual=$(sha256sum <"$work/$name")
  actual=${actual%% *}
  [[ $actual == "$sha256" ]] || die "checksum mismatch for $name: expected $sha256, got $actual; it was not installed"

  program=$work/$name
  if [[ $name == *.tar.* ]]; then
    tar -xf "$work/$name" -C "$work/unpacked" --no-same-owner
    program=$(find "$work/unpacked" -type f -name "$tool" -print -quit)
    [[ -n $program ]] || die "$name does not contain $tool"
  fi
  chmod +x "$program"
  mv "$program" "$prefix/bin/$tool"
}

# Unpacks the distribution's package, which apt verifies. Newer distributions give the tool a package of its own.
from_apt() {
  local tool=$1 prefix=$2
  rm -rf "$work"
  mkdir -p "$work/lists/partial" "$prefix/bin"
  # Package lists of its own, since a new machine has none and only root may update the system's.
  local apt=(apt-get --quiet --option "Dir::State::Lists=$work/lists" --option "Dir::Cache=$work")
  (cd "$work" && "${apt[@]}" update && { "${apt[@]}" download "$tool" 2>/dev/null || "${apt[@]}" download "$package"; }) >&2 ||
    die "apt-get could not download $tool; LOCKSTEP_TOOLS_SOURCE=release gets it from the project instead"
  dpkg-deb --extract "$work"/*.deb "$work/unpacked"
  mv "$work/unpacked/usr/bin/$tool" "$prefix/bin/$tool"
}

from_conda() {
  local tool=$1 prefix=$2
  # An environment cannot be moved into place, so a marker tells a whole one from an interrupted one.
  if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package==$version" >&2 ||
      die "${conda##*/} could not install $package $version; LOCKSTEP_TOOLS_SOURCE=release downloads it instead"
    touch "$prefix/.complete"
  fi
  [[ -x $prefix/bin/$tool ]] || die "conda-forge's $package $version does not contain $tool"
}

case ${1:-} in -h | --help) usage && exit ;; esac
(($#)) || set -- etcd kube-apiserver kube-controller-manager kubectl
for tool; do describe "$tool"; done

root=${LOCKSTEP_TOOLS:-$(dirname "${BASH_SOURCE[0]}")/../.tools}
mkdir -p "$root/kubernetes-$k8s/bin"
root=$(cd "$root" && pwd)
bin=$root/kubernetes-$k8s/bin
work=$root/download.$$
trap 'rm -rf "$work"' EXIT

# The link is made last and names the version, so it proves that the pinned tool is there.
installed() { [[ -x $bin/$1 && $(readlink "$bin/$1") == */"$package-$version/bin/$1" ]]; }

for tool; do
  describe "$tool"
  installed "$tool" && continue
  # Tests that run side by side ask for the same tools.
  exec 9>"$root/lock"
  flock 9
  if ! installed "$tool"; then
    prefix=$from/$package-$version
    if [[ $from == conda || ! -x $root/$prefix/bin/$tool ]]; then
      echo "Fetching $tool ($from)" >&2
      "from_$from" "$tool" "$root/$prefix"
    fi
    ln -sfn "../../$prefix/bin/$tool" "$bin/$tool"
  fi
  exec 9>&-
done
echo "$bin"
