"""The power flow in a network of three buses."""

import pandapower as pp

net = pp.create_empty_network()
a, b, c = (pp.create_bus(net, vn_kv=v) for v in (20.0, 0.4, 0.4))
pp.create_ext_grid(net, a, vm_pu=1.02)
pp.create_load(net, c, p_mw=0.1, q_mvar=0.05)
pp.create_transformer(net, a, b, std_type="0.4 MVA 20/0.4 kV")
pp.create_line(net, b, c, length_km=0.1, std_type="NAYY 4x50 SE")
pp.runpp(net)
print("RESULT", net.res_bus.vm_pu.round(3).tolist())
