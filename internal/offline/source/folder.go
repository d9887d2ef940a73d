package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ibkit/internal/fault"
	"ibkit/internal/offline/listing"
)

// The files that a folder is read by.
const (
	openSMLinks       = "opensm-subnet.lst"
	ibdiagnetDatabase = "ibdiagnet2.db_csv"
)

// openSMRoutes hold the same tables. The first also tells the LMC.
var openSMRoutes = []string{"opensm-lfts.dump", "opensm.fdbs"}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func holds(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// loadFolder reads OpenSM's dumps, or else the output of ibdiagnet.
func loadFolder(folder string) (*File, error) {
	switch {
	case holds(folder, openSMLinks):
		return loadDumps(folder)
	case holds(folder, ibdiagnetDatabase):
		return loadMember(folder, ibdiagnetDatabase)
	}
	return nil, fault.New(fault.BadInput, "it is a directory without %s or %s", openSMLinks, ibdiagnetDatabase).
		Advise("name a file; OpenSM writes its dumps to dump_files_dir if it runs with -D 0x43")
}

func loadMember(folder, name string) (*File, error) {
	file, err := loadFile(filepath.Join(folder, name))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	return file, nil
}

func loadDumps(folder string) (*File, error) {
	file, err := loadMember(folder, openSMLinks)
	if err != nil || file.Kind != Listing {
		return file, err
	}
	for _, name := range openSMRoutes {
		if !holds(folder, name) {
			continue
		}
		if err := listing.ReadRoutes(file.Fabric, filepath.Join(folder, name)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
		}
		break
	}
	return file, nil
}
