# docs/packaging.md describes the variables, and docs/contributing.md the other targets.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
LICENSEDIR ?= $(DATADIR)/licenses
SYSCONFDIR ?= $(SYSTEMS_SYSCONFDIR)
VENDOR_DIRS ?=
STATIC ?= yes
CRATES ?= $(wildcard vendor)
CARGO ?= cargo

comma := ,
space := $(subst ,, )
quote = '$(subst ','\'',$1)'

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
libdir := $(if $(filter /%,$(firstword $(LIBDIR))),$(LIBDIR),$(PREFIX)/$(LIBDIR))

SYSTEM := $(or $(CARGO_BUILD_TARGET),$(shell uname))
IS_ANDROID := $(findstring android,$(SYSTEM))
IS_FREEBSD := $(findstring freebsd,$(SYSTEM))$(findstring FreeBSD,$(SYSTEM))
IS_STATIC_WANTED := $(if $(IS_ANDROID)$(findstring apple,$(SYSTEM))$(findstring Darwin,$(SYSTEM)),,$(filter-out no 0,$(STATIC)))
# The same defaults as in discovery/src/settings/places.rs.
SYSTEMS_SYSCONFDIR := $(if $(IS_ANDROID),/system/vendor/Khronos,$(if $(IS_FREEBSD),/usr/local/etc,/etc))

TARGET := $(or $(CARGO_TARGET_DIR),target)
TRIPLE_FOLDER := $(addprefix /,$(patsubst %.json,%,$(notdir $(CARGO_BUILD_TARGET))))
RELEASE := $(TARGET)$(TRIPLE_FOLDER)/release
QUICK := $(TARGET)$(TRIPLE_FOLDER)/quick
TRY := $(TARGET)$(TRIPLE_FOLDER)/debug

# A distribution that builds from its own crates deletes Cargo.lock.
CARGO_OPTIONS = $(if $(wildcard Cargo.lock),--locked) $(if $(CRATES),--offline \
    --config 'source.crates-io.replace-with="local"' --config $(call quote,source.local.directory="$(CRATES)"))

.PHONY: run generate check-generated lint lint-targets clean
.PHONY: test test-cross test-clients test-install test-oldest test-targets test-wheel test-packages test-distribution
.PHONY: sanitize fuzz bench bench-debug
.DELETE_ON_ERROR:
# Cargo runs its own jobs side by side, and would complain of a job server that it cannot reach.
.NOTPARALLEL:
unexport MAKEFLAGS MFLAGS

all:
include packaging/build.mk
include packaging/install.mk
include packaging/generate.mk
include packaging/packages.mk
include packaging/windows.mk
include packaging/wheel/wheel.mk

run: try
	@export LD_LIBRARY_PATH="$(abspath $(TRY))$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"; \
	if ! $(TRY)/icd-scan; then \
	    printf '\n%s\n%s\n' "No installed driver is usable, so this run uses the project's reference driver, which has no compiler." \
	        "For a real one, install PoCL: apt install pocl-opencl-icd, dnf install pocl, or conda's pocl-cpu."; \
	    export OCL_ICD_FILENAMES="$(abspath $(TRY))/libreference_driver.so" OCL_ICD_SELECT=libreference_driver \
	        OCL_ICD_ALL_DEVICES=1; \
	fi; \
	echo; $(TRY)/tour

# Generated code

CL_XML ?= $(TARGET)/cl.xml
GENERATOR := $(CARGO) run --quiet --bin dispatch-gen --

$(TARGET)/cl.xml: registry-xml/src/pin.rs
	curl --fail --silent --show-error --location --create-dirs --output $@ "$$($(GENERATOR) --print-url)"

generate: $(filter $(TARGET)/cl.xml,$(CL_XML))
	$(GENERATOR) "$(CL_XML)"

check-generated: $(filter $(TARGET)/cl.xml,$(CL_XML)) check-manuals check-licences
	$(GENERATOR) --check "$(CL_XML)"

# Checks

CHECKED_TARGETS := x86_64-pc-windows-msvc aarch64-linux-android x86_64-unknown-freebsd aarch64-apple-darwin \
    x86_64-unknown-linux-musl

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --test cross --test clients -- -D warnings
	set -e; for manifest in fuzz/Cargo.toml tests/clients/opencl3/Cargo.toml; do \
	    $(CARGO) fmt --manifest-path $$manifest --check; \
	    $(CARGO) clippy --manifest-path $$manifest --target-dir $(TARGET) -- -D warnings; \
	done
	shellcheck -x $$(git grep -lE '^(#!/bin/(ba)?sh|# shellcheck shell)' -- .ci loader packaging tests ':!*.rs')
	ruff check --no-cache
	ruff format --no-cache --check
	mypy --strict --cache-dir $(TARGET)/mypy packaging/wheel

# With abort on panic, as in a release, since some of the loader's code depends on that.
lint-targets:
	CARGO_PROFILE_DEV_PANIC=abort $(CARGO) clippy $(CHECKED_TARGETS:%=--target %) -p ocl-loader $(TOOLS_PACKAGES) -- -D warnings

# With the same settings and flags as the quick build, so that the two share what they compile.
CARGO_TEST = OCL_TEST_ARTIFACTS="$${OCL_TEST_ARTIFACTS:-$(abspath $(QUICK))}" $(SETTINGS) \
    $(CARGO) test --workspace $(CARGO_OPTIONS) $(DEFAULT_FLAGS)

test: quick
	$(CARGO_TEST) --no-fail-fast

test-cross: quick
	$(CARGO_TEST) --test cross

test-clients: quick
	$(if $(NO_INSTALL),,.ci/install clients)
	$(CARGO_TEST) --test clients -- $(CLIENTS)

test-install:
	tests/packaging/install.sh
	tests/packaging/static.sh
	tests/packaging/linking.sh

test-oldest:
	tests/packaging/archive.sh
	tests/packaging/oldest-rust.sh

test-targets:
	tests/packaging/targets.sh

test-wheel:
	tests/packaging/wheel.sh

test-packages:
	tests/packaging/from-clone.sh
	tests/packaging/deb.sh
	tests/packaging/rpm.sh
	tests/packaging/conda.sh
	tests/packaging/cross-wheels.sh

test-distribution:
	tests/packaging/debian-crates.sh

# $(call build_sanitized,SANITIZER,CARGO_ARGUMENTS). Naming the target keeps the flags from the build scripts.
build_sanitized = RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zsanitizer=$1 -Zexport-executable-symbols -Clink-arg=-rdynamic" \
    $(call build,$(TARGET)/$1,sanitize,--target $(shell rustc -vV | sed -n 's/^host: //p') $2 \
    -p ocl-loader -p ocl-debug-layer -p reference-driver -p count-layer -p mock -p stress)
# $(call test_sanitized,SANITIZER,FILTER)
test_sanitized = export OCL_TEST_ARTIFACTS="$(abspath $(TARGET))/$1" && \
    $(CARGO_TEST) --test loader $2 && $(CARGO_TEST) --test debug sanitized::

# ThreadSanitizer reports false races unless std is built with it too. The cycles of loading have only one thread.
sanitize: export OCL_TEST_PATIENCE ?= 600
sanitize:
	$(call build_sanitized,address)
	$(call test_sanitized,address,stress::)
	$(call build_sanitized,thread,-Zbuild-std=std$(comma)panic_abort)
	$(call test_sanitized,thread,stress::threads)

FUZZ_SECONDS ?= 60
fuzz:
	set -e; for parser in $$($(CARGO) fuzz list); do \
	    RUSTC_BOOTSTRAP=1 $(CARGO) fuzz run $$parser -- -max_total_time=$(FUZZ_SECONDS); \
	done

bench: release
	$(RELEASE)/bench $(BENCH_OPTIONS) $(RELEASE)/libOpenCL.so.1 $(LOADERS)

bench-debug: release
	$(RELEASE)/debug-bench $(BENCH_OPTIONS)

clean:
	$(CARGO) clean
