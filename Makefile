# docs/packaging.md describes the variables, and docs/contributing.md the other targets.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
SYSCONFDIR ?= /etc
VENDOR_DIRS ?=
CARGO ?= cargo

TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET)/release
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

.PHONY: all release run generate check-generated lint lint-targets clean
.PHONY: test test-cross test-clients test-install test-packages sanitize fuzz bench bench-debug
.DELETE_ON_ERROR:

all:
include packaging/install.mk
include packaging/packages.mk
include packaging/windows.mk

release:
	$(CARGO) build --release
	ln -sf libOpenCL.so $(RELEASE)/libOpenCL.so.1

run: release
	@export LD_LIBRARY_PATH="$(abspath $(RELEASE))$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}"; \
	if ! $(RELEASE)/icd-scan; then \
	    printf '\n%s\n%s\n' "No installed driver is usable, so this run uses the project's reference driver, which has no compiler." \
	        "For a real one, install PoCL: apt install pocl-opencl-icd, dnf install pocl, or conda's pocl-cpu."; \
	    export OCL_ICD_FILENAMES="$(abspath $(RELEASE))/libreference_driver.so" OCL_ICD_SELECT=libreference_driver \
	        OCL_ICD_VISIBLE_DEVICES=all; \
	fi; \
	echo; $(RELEASE)/tour

# Generated code

CL_XML ?= $(TARGET)/cl.xml
GENERATOR := $(CARGO) run --quiet -p dispatch-gen --

$(TARGET)/cl.xml: registry-xml/src/pin.rs
	curl --fail --silent --show-error --location --create-dirs --output $@ "$$($(GENERATOR) --print-url)"

generate: $(filter $(TARGET)/cl.xml,$(CL_XML))
	$(GENERATOR) "$(CL_XML)"

check-generated: $(filter $(TARGET)/cl.xml,$(CL_XML))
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
	shellcheck -x .ci/run .ci/install loader/link/swap-version-script tests/packaging/*.sh
	ruff check --no-cache tests/clients
	ruff format --no-cache --check tests/clients

# With abort on panic, as in a release, since some of the loader's code depends on that.
lint-targets:
	CARGO_PROFILE_DEV_PANIC=abort $(CARGO) clippy $(CHECKED_TARGETS:%=--target %) -p ocl-loader -p ocl-loader-tools -p ocl-debug-layer -- -D warnings

test:
	$(CARGO) test --workspace

test-cross:
	$(CARGO) test --workspace --test cross

test-clients:
	$(if $(NO_INSTALL),,.ci/install clients)
	$(CARGO) test --workspace --test clients -- $(CLIENTS)

test-install:
	tests/packaging/install.sh

test-packages:
	tests/packaging/from-clone.sh
	tests/packaging/deb.sh
	tests/packaging/rpm.sh

# ThreadSanitizer reports false races unless std is built with it too.
HOST = $(shell rustc -vV | sed -n 's/^host: //p')
sanitize:
	set -e; for sanitizer in address thread; do \
	    RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zsanitizer=$$sanitizer -Zexport-executable-symbols -Clink-arg=-rdynamic" \
	        $(CARGO) build --profile sanitize -Zbuild-std=std,panic_abort --target $(HOST) \
	        --target-dir $(TARGET)/$$sanitizer -p ocl-loader -p reference-driver -p count-layer -p mock -p scenarios; \
	    OCL_TEST_ARTIFACTS="$(abspath $(TARGET))/$$sanitizer/$(HOST)/sanitize" $(CARGO) test --workspace --test loader stress::; \
	done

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
