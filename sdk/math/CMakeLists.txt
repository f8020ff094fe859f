msp_module()
