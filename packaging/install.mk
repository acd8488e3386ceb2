# The build for installing, and the installation. Included by the Makefile.

.PHONY: install uninstall vendor

libdir := $(if $(filter /%,$(firstword $(LIBDIR))),$(LIBDIR),$(PREFIX)/$(LIBDIR))
DIST := $(TARGET)/dist
BUILT := $(DIST)/release

# What is compiled in. It does not depend on PREFIX, so `make && sudo make install PREFIX=...` builds once.
SETTINGS := OCL_LOADER_LIBDIR_FROM_BINDIR='$(shell realpath -m --relative-to='$(BINDIR)' '$(libdir)')' \
    OCL_LOADER_SYSCONFDIR='$(SYSCONFDIR)' OCL_LOADER_VENDOR_DIRS='$(VENDOR_DIRS)'
OFFLINE := $(if $(wildcard vendor),--offline --config 'source.crates-io.replace-with="vendor"' --config 'source.vendor.directory="vendor"')
# No path of the build machine stays in the binaries. The flags are a TOML list, since a path may have spaces.
FLAGS := [$(foreach flag,$(RUSTFLAGS),"$(flag)",) "--remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=/cargo", \
    "--remap-path-prefix=$(CURDIR)=."]
SOURCES := Cargo.toml Cargo.lock $(shell find cl-abi icd-scan loader cli -type f)

all: $(DIST)/built

$(DIST)/settings: FORCE
	@mkdir -p $(DIST)
	@echo "$(SETTINGS) $(RUSTFLAGS)" | cmp -s - $@ || echo "$(SETTINGS) $(RUSTFLAGS)" > $@
FORCE:

$(DIST)/built: $(DIST)/settings $(SOURCES)
	env -u RUSTFLAGS $(SETTINGS) $(CARGO) build --release --locked $(OFFLINE) --config 'build.rustflags=$(FLAGS)' \
	    --target-dir $(DIST) -p ocl-loader -p ocl-loader-tools
	rm -rf $(DIST)/man && mkdir $(DIST)/man && $(BUILT)/icd-scan manuals $(DIST)/man
	set -e; for shell in bash zsh fish; do $(BUILT)/icd-scan completions $$shell > $(DIST)/$$shell; done
	touch $@

vendor:
	$(CARGO) vendor --locked --quiet vendor

COMMANDS := icd-scan cllayerinfo
MANUALS := $(COMMANDS) $(addprefix icd-scan-,add remove disable enable run check completions)
CMAKE_PACKAGES := OpenCL OpenCLICDLoader
bin := $(DESTDIR)$(BINDIR)
lib := $(DESTDIR)$(libdir)
data := $(DESTDIR)$(DATADIR)
FILL_IN := sed -e 's|@PREFIX@|$(PREFIX)|g' -e 's|@LIBDIR@|$(libdir)|g' -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|g' -e 's|@VERSION@|$(VERSION)|g'

install: all
	install -d "$(bin)" "$(lib)/pkgconfig" "$(data)/man/man1" "$(data)/man/man7" \
	    "$(data)/bash-completion/completions" "$(data)/zsh/site-functions" "$(data)/fish/vendor_completions.d"
	install -m 755 $(BUILT)/libOpenCL.so "$(lib)/libOpenCL.so.1.0.0"
	ln -sf libOpenCL.so.1.0.0 "$(lib)/libOpenCL.so.1"
	ln -sf libOpenCL.so.1 "$(lib)/libOpenCL.so"
	install -m 755 $(COMMANDS:%=$(BUILT)/%) "$(bin)"
	install -m 644 $(MANUALS:%=$(DIST)/man/%.1) "$(data)/man/man1"
	install -m 644 $(DIST)/bash "$(data)/bash-completion/completions/icd-scan"
	install -m 644 $(DIST)/zsh "$(data)/zsh/site-functions/_icd-scan"
	install -m 644 $(DIST)/fish "$(data)/fish/vendor_completions.d/icd-scan.fish"
	$(FILL_IN) packaging/OpenCL.pc.in > "$(lib)/pkgconfig/OpenCL.pc"
	$(FILL_IN) packaging/man/libOpenCL.7.in > "$(data)/man/man7/libOpenCL.7"
	chmod 644 "$(lib)/pkgconfig/OpenCL.pc" "$(data)/man/man7/libOpenCL.7"
	set -e; for package in $(CMAKE_PACKAGES); do \
	    install -d "$(lib)/cmake/$$package"; \
	    for part in Config ConfigVersion; do install -m 644 packaging/cmake/$$part.cmake "$(lib)/cmake/$$package/$$package$$part.cmake"; done; \
	done

uninstall:
	rm -f "$(lib)/libOpenCL.so" "$(lib)/libOpenCL.so.1" "$(lib)/libOpenCL.so.1.0.0" "$(lib)/pkgconfig/OpenCL.pc" \
	    $(foreach name,$(COMMANDS),"$(bin)/$(name)") $(foreach name,$(MANUALS),"$(data)/man/man1/$(name).1") \
	    "$(data)/man/man7/libOpenCL.7" "$(data)/bash-completion/completions/icd-scan" \
	    "$(data)/zsh/site-functions/_icd-scan" "$(data)/fish/vendor_completions.d/icd-scan.fish"
	for package in $(CMAKE_PACKAGES); do \
	    rm -f "$(lib)/cmake/$$package/$${package}Config.cmake" "$(lib)/cmake/$$package/$${package}ConfigVersion.cmake"; \
	    rmdir "$(lib)/cmake/$$package" 2>/dev/null || true; \
	done
