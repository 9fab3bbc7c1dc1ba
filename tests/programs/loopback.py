"""Sends a number through a channel and prints what comes back, with nothing but ctypes."""

import ctypes as c

acl = c.CDLL("libascendcl.so")
tdt = c.CDLL("libacl_tdt_channel.so")
for name in ["CreateChannelWithCapacity", "CreateDataset", "CreateDataItem", "GetDataItem",
             "GetDataAddrFromItem"]:
    getattr(tdt, "acltdt" + name).restype = c.c_void_p

assert acl.aclInit(None) == 0 and acl.aclrtSetDevice(0) == 0
channel = c.c_void_p(tdt.acltdtCreateChannelWithCapacity(0, b"loop", c.c_size_t(2)))
sent, received = (c.c_void_p(tdt.acltdtCreateDataset()) for _ in range(2))
value = c.c_float(2.5)
item = c.c_void_p(tdt.acltdtCreateDataItem(0, None, c.c_size_t(0), 0, c.byref(value),
                                           c.c_size_t(4)))
assert tdt.acltdtAddDataItem(sent, item) == 0
assert tdt.acltdtSendTensor(channel, sent, 0) == 0
assert tdt.acltdtReceiveTensor(channel, received, 0) == 0
first = c.c_void_p(tdt.acltdtGetDataItem(received, c.c_size_t(0)))
print(c.c_float.from_address(tdt.acltdtGetDataAddrFromItem(first)).value)

tdt.acltdtDestroyDataItem(item)
tdt.acltdtDestroyDataset(sent)
tdt.acltdtDestroyDataset(received)
tdt.acltdtDestroyChannel(channel)
acl.aclrtResetDevice(0)
acl.aclFinalize()
