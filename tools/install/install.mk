# Where each installed file goes.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/pidx
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions

DOCUMENTS := $(wildcard docs/*.md docs/*.svg docs/*.png) CHANGELOG.md

# $(call install_output,COMMAND,DESTINATION)
install_output = install -Dm644 /dev/null "$(DESTDIR)$(2)" && $(1) >"$(DESTDIR)$(2)"
FILL_IN = sed $(foreach name,COMMANDS VERSION LIBDIR INCLUDEDIR DATADIR,-e 's|@$(name)@|$($(name))|')

.PHONY: install uninstall deb $(COMMANDS:%=install-%) $(COMMANDS:%=uninstall-%)

install: $(COMMANDS:%=install-%) $(BUILD)/libpidx.so
	install -Dm644 $(BUILD)/libpidx.so "$(DESTDIR)$(LIBDIR)/libpidx.so.$(VERSION)"
	ln -sf libpidx.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libpidx.so"
	install -Dm644 -t "$(DESTDIR)$(INCLUDEDIR)/pidx" include/pidx/*.h
	install -Dm644 -t "$(DESTDIR)$(DOCDIR)" $(DOCUMENTS)
	install -Dm644 -t "$(DESTDIR)$(DOCDIR)/examples" docs/examples/*
	install -Dm755 -t "$(DESTDIR)$(DATADIR)/pidx" tools/install/complete
	$(call install_output,$(FILL_IN) tools/install/pidx.pc.in,$(LIBDIR)/pkgconfig/pidx.pc)
	$(call install_output,$(FILL_IN) tools/install/completion.zsh,$(ZSHDIR)/_pidx)

$(COMMANDS:%=install-%): install-%: $(BUILD)/% docs/%.md
	install -Dm755 -t "$(DESTDIR)$(BINDIR)" $<
	$(call install_output,tools/install/manual $^ "$(DOCDIR)",$(MANDIR)/man1/$*.1)
	$(call install_output,$(FILL_IN) tools/install/completion.bash,$(BASHDIR)/$*)

uninstall: $(COMMANDS:%=uninstall-%)
	$(RM) $(patsubst %,"$(DESTDIR)$(LIBDIR)/%",libpidx.so.$(VERSION) $(SONAME) libpidx.so pkgconfig/pidx.pc)
	$(RM) "$(DESTDIR)$(ZSHDIR)/_pidx" "$(DESTDIR)$(DATADIR)/pidx/complete"
	$(RM) $(patsubst %,"$(DESTDIR)$(DOCDIR)/%",$(notdir $(DOCUMENTS)))
	$(RM) $(patsubst docs/%,"$(DESTDIR)$(DOCDIR)/%",$(wildcard docs/examples/*))
	$(RM) $(patsubst include/%,"$(DESTDIR)$(INCLUDEDIR)/%",$(wildcard include/pidx/*.h))
	-$(RM) -d "$(DESTDIR)$(INCLUDEDIR)/pidx" "$(DESTDIR)$(DOCDIR)/examples" "$(DESTDIR)$(DOCDIR)" "$(DESTDIR)$(DATADIR)/pidx"

$(COMMANDS:%=uninstall-%): uninstall-%:
	$(RM) "$(DESTDIR)$(BINDIR)/$*" "$(DESTDIR)$(MANDIR)/man1/$*.1" "$(DESTDIR)$(BASHDIR)/$*"

DEB_FOLDER ?= $(BUILD)

deb: all
	+tools/install/deb $(VERSION) "$(DEB_FOLDER)"
