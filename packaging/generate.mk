# The files under packaging/generated that dispatch-gen does not write. Included by the Makefile.
#
# They are committed, so that a packager needs no further tool, and a cross build runs nothing that it built.

.PHONY: manuals check-manuals licences check-licences

# $(call write_manuals,FOLDER)
define write_manuals
rm -rf $1/man $1/completions && mkdir -p $1/man $1/completions
$(RELEASE)/icd-scan manuals $1/man
set -e; for shell in bash zsh fish; do $(RELEASE)/icd-scan completions $$shell > $1/completions/$$shell; done
endef

manuals: release
	$(call write_manuals,packaging/generated)

check-manuals: release
	$(call write_manuals,$(TARGET)/manuals)
	@for part in man completions; do \
	    diff -ru packaging/generated/$$part $(TARGET)/manuals/$$part || { echo "stale: run make manuals"; exit 1; }; \
	done

licences:
	packaging/licences/generate

check-licences:
	packaging/licences/generate --check
