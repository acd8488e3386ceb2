# The builds. Included by the Makefile.
#
# What will be installed is copied to $(DIST). That lets `make install` run without cargo, as it must under sudo.

.PHONY: all lib release quick try FORCE

# A wheel is linked in its own way, and `make install` must not take that for the last build.
DIST := $(TARGET)/dist$(TRIPLE_FOLDER)$(if $(WHEEL_STAGE),-wheel)
# The libraries that the command puts into other people's programs.
GUESTS := ocl-debug-layer ocl-observer
GUEST_FILES := $(subst -,_,$(GUESTS:%=lib%.so))
# The tests of the packaging change these two, to build less.
TOOLS_PROFILE ?= tools
TOOLS_PACKAGES ?= -p icd-scan $(GUESTS:%=-p %)
SOURCES := Cargo.toml packaging/ldflags.rs $(wildcard Cargo.lock .cargo/config* $(addsuffix /config*,$(CARGO_HOME))) \
    $(shell find cl-abi discovery loader icd-scan debug-layer debug-output records captures observer \
    packaging/generated/completions -type f)

# What is compiled in. None of it depends on PREFIX, and a default is left to the code.
libdir_from_bindir := $(shell realpath -m --relative-to=$(call quote,$(BINDIR)) $(call quote,$(libdir)))
setting = $(if $(filter-out $3,$2),$1=$(call quote,$2))
SETTINGS := $(strip $(call setting,OCL_LOADER_LIBDIR_FROM_BINDIR,$(libdir_from_bindir),../lib) \
    $(call setting,OCL_LOADER_SYSCONFDIR,$(SYSCONFDIR),$(SYSTEMS_SYSCONFDIR)) \
    $(call setting,OCL_LOADER_VENDOR_DIRS,$(VENDOR_DIRS)))

# The builder's flags reach cargo through the environment. They are only noted here, so that a change rebuilds.
FLAG_NAMES := LDFLAGS RUSTFLAGS CARGO_%_RUSTFLAGS CARGO_TARGET_%_LINKER CARGO_PROFILE_RELEASE_%
FLAGS := $(strip $(foreach name,$(sort $(filter $(FLAG_NAMES),$(.VARIABLES))),$(if $(value $(name)),$(name)=$(value $(name)))))

# These are given as cargo configuration, so a builder's RUSTFLAGS replace them. They are TOML lists, since a path may
# have spaces. The first keeps the build folder's name out of the binaries, and without the second musl gets no
# shared library.
REMAP := $(if $(CRATES),"--remap-path-prefix=$(CURDIR)=."$(comma))
DEFAULT_FLAGS := $(if $(REMAP),--config $(call quote,build.rustflags=[$(REMAP)])) \
    --config $(call quote,target.'cfg(target_env = "musl")'.rustflags=[$(REMAP) "-Ctarget-feature=-crt-static"])

# $(call note,FILE,TEXT) writes the file only if that changes it.
note = mkdir -p $(DIST) && { printf '%s\n' $(call quote,$2) | cmp -s - $1 || printf '%s\n' $(call quote,$2) > $1; }

# $(call build,FOLDER,PROFILE,CARGO_ARGUMENTS)
build = $(SETTINGS) packaging/build-and-collect $1 $(CARGO) build --profile $2 $(CARGO_OPTIONS) $(DEFAULT_FLAGS) $3
# Always alone: beside other packages it would get their features of the crates that they share.
build_loader = $(call build,$1,release,-p ocl-loader)
build_guests = $(call build,$1,tools,$(GUESTS:%=-p %))
# $(call build_unoptimised,FURTHER_PACKAGES_TO_LEAVE_OUT)
build_unoptimised = $(call build,$(QUICK),dev,--workspace $(addprefix --exclude ,ocl-loader $1))
# $(call side_by_side,COMMAND,COMMAND). Unlike `&`, a pipe lets Ctrl-C reach both.
side_by_side = { export CARGO_TERM_PROGRESS_WHEN=never; $1 && echo built; } | { $2 && grep -q built; }

all: $(DIST)/tools.built lib
lib: $(DIST)/lib.built $(if $(IS_STATIC_WANTED),$(DIST)/libOpenCL.a)

# The whole workspace, optimised, for the benchmarks.
release:
	@$(call side_by_side,$(call build_loader,$(RELEASE)),$(call build,$(RELEASE),tools,--workspace --exclude ocl-loader))
	@ln -sf libOpenCL.so $(RELEASE)/libOpenCL.so.1

# For testing. The loader is built as it ships, and in CI so are the other guests. The rest is unoptimised, and shares
# its crates with `cargo test`.
quick:
ifdef OCL_TEST_SHIPPED_LAYER
	@$(call side_by_side,$(call build_loader,$(QUICK)) && $(call build_guests,$(QUICK)),$(call build_unoptimised,$(GUESTS)))
else
	@$(call side_by_side,$(call build_loader,$(QUICK)),$(call build_unoptimised))
endif
	@ln -sf libOpenCL.so $(QUICK)/libOpenCL.so.1

# For `make run`, with nothing optimised.
try:
	@$(call build,$(TRY),dev,-p ocl-loader -p icd-scan -p tour -p reference-driver)
	@ln -sf libOpenCL.so $(TRY)/libOpenCL.so.1

$(DIST)/lib.built: $(DIST)/settings $(DIST)/flags $(SOURCES)
	@$(call note,$(DIST)/flags,$(FLAGS))
	@rm -rf $@ $(DIST)/libOpenCL.so $(DIST)/unsealed
	@$(call build_loader,$(DIST))
	@touch $@

$(DIST)/tools.built: $(DIST)/lib.built $(DIST)/profile
	@$(call build,$(DIST),$(TOOLS_PROFILE),$(TOOLS_PACKAGES))
	@touch $@

$(DIST)/libOpenCL.a: $(DIST)/lib.built packaging/seal-archive
	packaging/seal-archive $(DIST)/unsealed $@

$(DIST)/settings: FORCE
	@$(call note,$@,$(SETTINGS))

$(DIST)/profile: FORCE
	@$(call note,$@,$(TOOLS_PROFILE))

# sudo empties the environment, so an install with no flags takes the last build as it is.
is_only_installing := $(if $(filter-out install%,$(or $(MAKECMDGOALS),all)),,yes)
$(DIST)/flags: $(if $(FLAGS),FORCE,$(if $(is_only_installing),,FORCE))
	@$(call note,$@,$(FLAGS))
