package watch

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"
)

// zfsMagic is not among the kernel's own numbers.
const zfsMagic = 0x2fc12fc1

// localFileSystems are those whose files can be reached only through this kernel. Ext2 and ext3 share ext4's number.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
	unix.RAMFS_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfsMagic,
}

// sharedFileSystems only gives names for a message. Any file system that is not known to be local is refused.
var sharedFileSystems = map[uint32]string{
	unix.NFS_SUPER_MAGIC:  "NFS",
	unix.V9FS_MAGIC:       "9p",
	unix.FUSE_SUPER_MAGIC: "FUSE or virtiofs",
	unix.CIFS_SUPER_MAGIC: "SMB",
	unix.SMB2_SUPER_MAGIC: "SMB",
	unix.CEPH_SUPER_MAGIC: "Ceph",
}

// checkFileSystem fails if a folder's files may be opened without an event, as by another machine.
func checkFileSystem(folder string) error {
	var status unix.Statfs_t
	if err := unix.Statfs(folder, &status); err != nil {
		return &fs.PathError{Op: "statfs", Path: folder, Err: err}
	}
	kind := uint32(status.Type)
	if slices.Contains(localFileSystems, kind) {
		return nil
	}
	name := cmp.Or(sharedFileSystems[kind], fmt.Sprintf("a file system of type %#x", kind))
	return fmt.Errorf("%q is on %s, where inotify may not see every use of a file; check out on a local disk",
		folder, name)
}
